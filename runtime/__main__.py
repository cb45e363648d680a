"""The `turnchart` process."""

import gc


def run() -> None:
    # Importing makes many objects and no garbage. Collecting during it, and again at exit, took a fifth of a `send`.
    gc.set_threshold(100_000)
    from turnchart.runtime.cli import main

    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
