import tracemalloc


def peak_bytes(work):
    """Call `work` twice, and return the lesser of the two peaks of the memory that it takes.

    Python rebuilds its table of interned strings whenever that fills, and charges it to whatever is running.
    Late in a test run the table takes 15 MB. It then has room again, so only one of the calls can pay for it.
    """
    return min(_peak_of_one_call(work) for _ in range(2))


def _peak_of_one_call(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
