"""Programs about a whole process, which the tests run on each device."""

MULTIPROCESSING = """
    import multiprocessing, warnings
    import kiln

    warnings.simplefilter("ignore")
    INHERITED = kiln.arange(4, device="{device}") + 1

    def double(x):
        try:
            inherited = INHERITED.tolist()
        except kiln.DeviceError:
            inherited = None if "{device}" == "cpu" else [1, 2, 3, 4]
        return x * 2, inherited

    if __name__ == "__main__":
        kiln.synchronize(INHERITED, kiln.sum(kiln.exp(kiln.ones(1 << 20))))
        with multiprocessing.get_context("{method}").Pool(1) as pool:
            doubled, inherited = pool.apply(double, [INHERITED])
        print(doubled.tolist(), inherited)
"""

INTERRUPT = """
    import os, signal, threading
    import kiln

    signal.signal(signal.SIGINT, signal.default_int_handler)
    x = kiln.zeros(8, device="{device}")
    kiln.synchronize(x + 1)
    try:
        threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT)).start()
        while True:
            x = x + 1
            kiln.eval(x)
    except KeyboardInterrupt:
        print(len(set((x + 1).tolist())))
"""

EXIT = """
    import threading
    import numpy as np
    import kiln

    x = kiln.arange(8, device="{device}")
    lazy, capsule = x + 1, x.__dlpack__(max_version=(1, 0))
    borrowed = kiln.from_dlpack(np.arange(8))
    reader, exported, view = borrowed + 1, np.from_dlpack(borrowed), memoryview(borrowed)
    cycle = [x, borrowed, kiln.asarray(bytearray(8), copy=False)]
    cycle.append(cycle)
    kiln.Stream("{device}").__enter__()

    def slowly(value):
        for _ in range(100):
            np.ones(1000).sum()
        return value + 1

    def repeat(work, started):
        while True:
            work()
            started.set()

    for work in (
        lambda: np.asarray(x + 1),
        lambda: kiln.from_dlpack(np.arange(8)) + 1,
        lambda: kiln.map(slowly, x),
        lambda: kiln.linalg.inv(kiln.eye(50)),
    ):
        started = threading.Event()
        threading.Thread(target=repeat, args=(work, started), daemon=True).start()
        started.wait()
    print("done")
"""
