"""Lets a program wait for a search on culeak's own thread."""

import ctypes

live_since = ctypes.CDLL(None).culeak_live_since
live_since.argtypes, live_since.restype = [ctypes.c_uint64], ctypes.c_char_p


def is_recorded(holder):
    return holder.encode() in live_since(0)
