from pokegym_env.memory.signature import UnreadableError


class Ram:
    def __init__(self, regions):
        self.blocks, self.scans = {address: bytearray(data) for address, data in regions.items()}, 0

    def regions(self):
        self.scans += 1
        return [(address, len(data)) for address, data in self.blocks.items()]

    def read(self, address, size):
        for base, data in self.blocks.items():
            if base <= address <= base + len(data) - size:
                return bytes(data[address - base : address - base + size])
        raise UnreadableError
