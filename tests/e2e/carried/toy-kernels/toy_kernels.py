import ctypes
import os

answer = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libanswer.so")).answer
