"""CPU time to list cameras that are named in their files: ``python -m benchmarks.listing``."""

import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import daskbgi
from daskbgi.fleet import dry_run

CAMERAS, FILES_A_DAY = 200, 6
DAYS = (12, 20, 40)
FIRST = date(2026, 1, 1)


def main() -> None:
    dry_run.MOST_PROBES = 0  # the files are empty
    with tempfile.TemporaryDirectory() as folder:
        pipeline = Path(folder, "pipeline.toml")
        pipeline.write_text(
            'output = "out"\ntimezone = "UTC"\n'
            '[[source]]\nroot = "in"\nlayout = "%Y-%m-%d/{camera}_%H%M%S.mp4"\n'
        )
        print("| Days | Files | CPU seconds | Microseconds a file |\n|---|---|---|---|")
        for count in DAYS:
            for number in range(count):
                day = Path(folder, "in", str(FIRST + timedelta(number)))
                day.mkdir(parents=True, exist_ok=True)
                for camera in range(CAMERAS):
                    for hour in range(0, 24, 24 // FILES_A_DAY):
                        (day / f"cam{camera}_{hour:02}0000.mp4").touch()
            began = time.process_time()
            last = FIRST + timedelta(count - 1)
            summary = daskbgi.run(pipeline, start=FIRST, end=last, dry_run=True)
            seconds, files = time.process_time() - began, sum(one.files for one in summary.days)
            print(f"| {count} | {files:,} | {seconds:.1f} | {1e6 * seconds / files:.0f} |")


if __name__ == "__main__":
    main()
