"""A game that keeps its state as an emulator does, in shared memory that is mapped three times.

It starts from `slot` in the folder of saves, and saves after every key. Its other argument is a file
in which it logs keys. With TOY_HIDES_PID set, its window does not say whose it is.
With no arguments it has no window, and takes each new x from its input.
"""

import cmath
import mmap
import os
import struct
import sys
import time
from pathlib import Path

FILE = os.memfd_create("guest")
os.ftruncate(FILE, 1 << 16)
VIEWS = [mmap.mmap(FILE, 1 << 16) for _ in range(3)]
START = 4096 + 16 * (os.getpid() % 100)


def store(at, has_key):
    # Spelled backwards, so that the signature is nowhere else in this process.
    for offset, mark, content in (
        (0, "!REYALP.", struct.pack("<3f", at.real, 0, at.imag)),
        (2048, "!TSEUQ..", bytes([0b101 | has_key << 4])),
    ):
        VIEWS[0][START + offset + 8 : START + offset + 8 + len(content)] = content
        for index, letter in enumerate(reversed(mark)):
            VIEWS[0][START + offset + index] = ord(letter)


def open_window(pygame):
    os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"  # Or SDL replaces the window, and may lose a key.
    pygame.display.init()
    pygame.display.set_caption("Toy")
    if "TOY_HIDES_PID" in os.environ:
        pygame.display.set_mode((160, 90), pygame.HIDDEN)
        hide_pid(pygame.display.get_wm_info()["window"])
    pygame.display.set_mode((160, 90), pygame.SHOWN)


def hide_pid(window_id):
    import Xlib.display

    display = Xlib.display.Display()
    display.create_resource_object("window", window_id).delete_property(display.intern_atom("_NET_WM_PID"))
    display.sync()
    display.close()


def play(slot, log):
    import pygame

    at, heading, has_key, is_dark = complex(slot.read_text()), 1, False, False
    store(at, has_key)
    open_window(pygame)
    while True:
        if screen := pygame.display.get_surface():
            screen.fill("black" if is_dark else (200, 100, int(at.real) % 200))
            pygame.display.flip()
        event = pygame.event.wait(200)
        if event.type == pygame.QUIT:  # As SDL reports SIGTERM.
            sys.exit()
        if event.type != pygame.KEYDOWN:
            continue
        key = pygame.key.name(event.key)
        at += heading * {"w": 1, "s": -1, "a": -1j, "d": 1j}.get(key, 0)
        heading *= cmath.exp(0.5j * {"left": -1, "right": 1}.get(key, 0))
        has_key, is_dark = has_key or key == "space", is_dark or key == "b"
        store(at, has_key)
        slot.write_text(str(at))
        with log.open("a") as file:
            print(key, file=file)
        if key == "q":
            sys.exit("Goodbye.")
        if key == "r":
            pygame.display.quit()
            open_window(pygame)
        if key == "c":
            pygame.display.quit()
            time.sleep(60)


if sys.argv[1:]:
    play(Path(sys.argv[1]) / "slot", Path(sys.argv[2]))
for line in sys.stdin:
    store(complex(line), False)
    print(flush=True)
