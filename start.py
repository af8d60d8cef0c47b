"""Set up the course in .venv, then hand over to the shoplab command.

python start.py                 open JupyterLab on lesson 00
python start.py test [OPTIONS]  run the tests
python start.py site DIR        build the course as a site, with slides
python start.py --help          everything else
"""

# This file keeps to syntax that Python 3.6 can parse, so that it can say "too old" there.
import contextlib
import glob
import hashlib
import os
import shutil
import signal
import subprocess
import sys

OLDEST = (3, 11)
UV = "uv==0.13.15"
ROOT = os.path.dirname(os.path.realpath(__file__))
VENV = os.path.join(ROOT, ".venv")
PYTHON = os.path.join(VENV, *(["Scripts", "python.exe"] if os.name == "nt" else ["bin", "python"]))
PACKAGES = ".venv/Lib/site-packages" if os.name == "nt" else ".venv/lib/python*/site-packages"
# Holds the folder that the environment was made for, and a digest of what was installed.
STAMP = os.path.join(VENV, "shoplab-stamp")
UNFINISHED = "unfinished"
# What builds the site is kept off the lessons' import path.
SITE_TOOLS = os.path.join(VENV, "site-tools")


def main(arguments: "list[str]") -> int:  # A SyntaxError here means Python 2. Use python3.
    if sys.version_info[:2] < OLDEST:
        sys.exit(
            f"The course needs Python {OLDEST[0]}.{OLDEST[1]} or newer, and this is "
            f"{sys.version.split()[0]}.\nInstall one from https://www.python.org/downloads/ and "
            "name it in the command, as in\n    python3.13 start.py    (Windows: py -3.13 start.py)"
        )
    try:
        with one_at_a_time():
            set_up()
            if arguments[:1] == ["site"]:
                set_up_site_tools()
    except KeyboardInterrupt:
        sys.exit("\nSet-up was interrupted. Run the same command again to finish it.")
    except OSError as error:
        sys.exit(f"Set-up failed: {error}\nThe course needs a folder that you can write to.")
    # Python ignores a hidden .pth file, and macOS can hide those in a folder that it syncs.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [ROOT, os.environ.get("PYTHONPATH")]))
    if arguments[:1] == ["test"]:
        os.chdir(ROOT)
        # More than there are cores, because lessons spend much of their time in simulated waits.
        workers = str(min(8, (os.cpu_count() or 1) + 2))
        return hand_over([PYTHON, "-m", "pytest", "-n", workers, *arguments[1:]])
    if arguments[:1] == ["site"]:
        os.environ["PYTHONPATH"] += os.pathsep + SITE_TOOLS
        return hand_over([PYTHON, "-P", "-m", "website", *arguments[1:]])
    os.environ.setdefault("SHOPLAB_DIR", os.path.join(ROOT, "my_lessons"))
    return hand_over([PYTHON, "-P", "-m", "shoplab", *arguments])


def set_up() -> None:
    pinned = read(os.path.join(ROOT, "requirements.txt"))
    if not pinned:
        sys.exit("requirements.txt is missing. start.py needs the whole course folder around it.")
    digest = hashlib.sha256((pinned + read(os.path.join(ROOT, "pyproject.toml"))).encode())
    wanted, found = f"{ROOT}\n{digest.hexdigest()}", read(STAMP)
    usable = os.path.exists(PYTHON) and succeeds(
        PYTHON, "-c", f"import sys; sys.exit(sys.version_info < {OLDEST})"
    )
    if usable and found == wanted:
        return

    say("[1/3] Preparing a Python environment in .venv")
    # An environment that was moved, or cut off in mid-install, cannot be trusted.
    if not usable or (found and not found.startswith(ROOT + "\n")):
        clear = ["--clear"] if os.path.exists(os.path.join(VENV, "pyvenv.cfg")) else []
        if not succeeds(sys.executable, "-m", "venv", *clear, VENV):
            sys.exit(
                "Python could not make the environment; its reason is above. Check that you can "
                "write to this folder.\nDebian and Ubuntu also need: sudo apt install python3-venv"
            )
    write(STAMP, UNFINISHED)
    installed = install()
    write(STAMP, wanted if installed else f"{ROOT}\nfailed")
    if not installed:
        sys.exit(
            "The install failed; its reason is above. The first start needs the internet.\n"
            "Run the same command to try again, or see docs/troubleshooting.md."
        )


def install() -> bool:
    pip = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check"]
    uv = [PYTHON, "-m", "uv", "pip", "install", "--python", PYTHON]
    say("[2/3] Fetching uv, a fast installer")
    if succeeds(PYTHON, "-c", "import importlib.util as u; exit(bool(u.find_spec('pip')))"):
        succeeds(PYTHON, "-m", "ensurepip")
    has_uv = succeeds(*pip, "--quiet", "--only-binary=:all:", UV)
    say("[3/3] Installing the course")
    installed = has_uv and succeeds(*uv, "-r", "requirements.txt")
    shorten_the_path()
    if not installed:
        say("uv could not do it here, so pip takes over. This takes a minute or two.")
        installed = succeeds(*pip, "-r", "requirements.txt")
        shorten_the_path()
    if installed:
        # Or the first cell would compile LangChain while the learner waits.
        succeeds(PYTHON, "-m", "compileall", "-qq", "-j", "0", *glob.glob(PACKAGES, root_dir=ROOT))
    return installed


def set_up_site_tools() -> None:
    pins, stamp = os.path.join("website", "requirements.txt"), os.path.join(SITE_TOOLS, "stamp")
    wanted = read(os.path.join(ROOT, pins))
    if wanted and read(stamp) == wanted:
        return
    say("Installing what builds the site")
    shutil.rmtree(SITE_TOOLS, ignore_errors=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if not succeeds(*pip, "--no-deps", "--target", SITE_TOOLS, "-r", pins):
        sys.exit("The install failed; its reason is above. The first build needs the internet.")
    write(stamp, wanted)


def shorten_the_path() -> None:
    """Python 3.11 reads a .pth file in the locale's encoding, which spoils a name like José."""
    for name in glob.glob(os.path.join(PACKAGES, "*shoplab*.pth"), root_dir=ROOT):
        path = os.path.join(ROOT, name)
        write(path, os.path.relpath(ROOT, os.path.dirname(path)) + "\n")


def one_at_a_time() -> "contextlib.AbstractContextManager[object]":
    """Make a second start wait, so that it does not mistake a running install for a broken one."""
    held = open(os.path.join(ROOT, "start.py"), "rb")  # noqa: SIM115
    if sys.platform != "win32":
        import fcntl

        with contextlib.suppress(OSError):  # Some network drives have no locks.
            fcntl.flock(held, fcntl.LOCK_EX)
        # An installer then keeps the lock until it ends, even if this process is killed first.
        os.set_inheritable(held.fileno(), True)
    return held


def hand_over(command: "list[str]") -> int:
    if sys.platform != "win32":
        os.execv(command[0], command)
    # Windows has no true exec. Ctrl+C reaches the child as well, and is the child's to handle.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def succeeds(*command: str) -> bool:
    try:
        status = subprocess.call(command, cwd=ROOT, close_fds=False)
    except OSError:
        return False
    if status < 0:  # Killed by a signal, perhaps half-way through a package.
        raise KeyboardInterrupt
    return status == 0


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def read(path: str) -> str:
    if not os.path.exists(path):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


def write(path: str, text: str) -> None:
    """Replaces the file, because what uv installs is a hard link to a file that others share."""
    with open(path + ".new", "w", encoding="utf-8") as file:
        file.write(text)
    os.replace(path + ".new", path)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
