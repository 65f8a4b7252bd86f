"""Run a program for no longer than its caller lives: python watchdog.py CALLER_PID PROGRAM [ARGUMENT...]

A run kills its workers outright, and their simulators would keep their hold on the GPU.
"""

import os
import signal
import subprocess
import sys
import time

if __name__ == "__main__":
    program = subprocess.Popen(sys.argv[2:])
    signal.signal(signal.SIGTERM, lambda *_: program.kill())
    try:
        while program.poll() is None and os.getppid() == int(sys.argv[1]):
            time.sleep(0.1)
    finally:
        program.kill()
    sys.exit(program.wait())
