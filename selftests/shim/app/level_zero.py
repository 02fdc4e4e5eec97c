# SPDX-License-Identifier: MIT
"""Launches gather of the zebin that is the program's argument. Only a PyDLL keeps the GIL."""
import ctypes
import struct
import sys
from ctypes import byref, c_uint32, c_void_p

holding = ctypes.PyDLL("libze_loader.so.1")
releasing = ctypes.CDLL("libze_loader.so.1")


def create(name, *arguments, after=()):
    handle = c_void_p()
    assert getattr(holding, name)(*arguments, byref(handle), *after) == 0
    return handle


def address_of(data):
    return ctypes.cast(data, c_void_p).value


with open(sys.argv[1], "rb") as file:
    zebin = file.read()
NAME = b"gather"
assert holding.zeInit(0) == 0
driver = create("zeDriverGet", byref(c_uint32(1)))
device = create("zeDeviceGet", driver, byref(c_uint32(1)))
context = create("zeContextCreate", driver, struct.pack("IPI", 0xD, 0, 0))
module = create("zeModuleCreate", context, device,
                struct.pack("IPINPPP", 0x1B, 0, 1, len(zebin), address_of(zebin), 0, 0), after=[None])
kernel = create("zeKernelCreate", module, struct.pack("IPIP", 0x1D, 0, 0, address_of(NAME)))
commands = create("zeCommandListCreateImmediate", context, device,
                  struct.pack("IP5I", 0xE, 0, 0, 0, 0, 2, 0))


def launch(library=holding):
    groups = struct.pack("3I", 1, 1, 1)
    assert library.zeCommandListAppendLaunchKernel(commands, kernel, groups, None, 0, None) == 0
