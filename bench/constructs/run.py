"""What the ompt backend adds to empty barriers, regions and free locks, with each compiler."""

import shutil
from pathlib import Path

from common import BUILD, pairs, run, scratch, show

SOURCE = Path(__file__).with_name("constructs.c")


def main() -> None:
    for compiler in filter(shutil.which, ("gcc", "clang")):
        with scratch() as folder:
            run(compiler, "-fopenmp", "-g", "-O2", SOURCE, "-o", f"{folder}/constructs")
            recorded = {"LD_PRELOAD": str(BUILD / "lib/libparsec_prof_ompt.so"),
                        "PARSEC_MCA_profile_filename": f"{folder}/trace"}
            for label, env in ("plain", None), ("recorded", recorded):
                runs = [pairs(run(f"{folder}/constructs", env=env).output) for _ in range(5)]
                for name in runs[0]:
                    show(f"{compiler}, {name}, {label}: ns", [times[name] for times in runs])


if __name__ == "__main__":
    main()
