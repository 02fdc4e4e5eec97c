# SPDX-License-Identifier: MIT
"""Usage: causes.py ZEBIN [PLATFORM]

Writes the file "capture", with samples at every IP of a zebin from the compiler. With a platform of
iga64, also checks `gputap report --by cause` against a walk of its own, and prints the cases that it
met. That walk reads iga64's JSON and not its listing, goes forwards from each token and not back
from each wait, and takes the sources of addresses from iga64's own analysis.
"""
import collections
import json
import re
import struct
import subprocess
import sys

ET_EXEC, SHT_SYMTAB = 2, 2
SECTION, SYMBOL = struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBHQQ")
IP_UNIT = 8
# Where the 8 bits of the counts `other` and `sbid` begin in a stall record of Xe2.
OTHER_BIT, SBID_BIT = 37, 77


def run(*command, data=None):
    return subprocess.run(command, input=data, check=True, stdout=subprocess.PIPE).stdout


def load(path):
    """Writes "loaded", in which each kernel has an address. Returns {name: (address, code)}."""
    with open(path, "rb") as file:
        data = bytearray(file.read())
    (table,), (count, names) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<HH", data, 60)
    sections = [list(SECTION.unpack_from(data, table + i * SECTION.size)) for i in range(count)]
    kernels = {}
    for i, section in enumerate(sections):
        name = data[sections[names][4] + section[0]:].split(b"\0", 1)[0].decode()
        if name.startswith(".text."):
            section[3] = i << 16
            SECTION.pack_into(data, table + i * SECTION.size, *section)
            kernels[name[len(".text."):]] = section[3], data[section[4]:section[4] + section[5]]
    for section in sections:
        for at in range(section[4], section[4] + section[5], SYMBOL.size) if section[1] == SHT_SYMTAB else ():
            symbol = list(SYMBOL.unpack_from(data, at))
            symbol[4] += sections[symbol[3]][3] if symbol[3] < count else 0
            SYMBOL.pack_into(data, at, *symbol)
    struct.pack_into("<H", data, 16, ET_EXEC)
    with open("loaded", "wb") as file:
        file.write(data)
    return kernels


def disassemble(code, platform):
    with open("code", "wb") as file:
        file.write(code)
    listing = run("iga64", "-d", "-p=" + platform, "-Xprint-pc", "-Xprint-json", "-Xprint-defs", "code")
    return [each for each in json.loads(listing)["elems"] if each["kind"] == "I" and each["op"] != "illegal"]


def sbid_samples(offset):
    return offset // IP_UNIT % 200 + 1


def place(kernels):
    records = b""
    for address, code in kernels.values():
        for offset in range(0, len(code), IP_UNIT):
            record = (address + offset) // IP_UNIT | 1 << OTHER_BIT | sbid_samples(offset) << SBID_BIT
            records += record.to_bytes(64, "little")
    run("gputap", "import", "--from", "stall-raw", "--layout", "xe2", "--binary", "loaded", "-o", "capture", "-",
        data=records)


def successors(code, index_at, i):
    each = code[i]
    labels = [index_at[int(src["target"][1:])] for src in each.get("srcs", []) if src["kind"] == "LB"]
    after = [i + 1] if i + 1 < len(code) else []
    if "EOT" in each.get("opts", []):
        return []
    if each["op"] == "ret":
        return [j + 1 for j, call in enumerate(code) if call["op"] == "call"]
    if each["op"] == "goto" and labels[1] > i:
        labels.pop()  # Where its lanes wait. The thread gets there by way of the joins.
    if each["op"] in ("jmpi", "goto", "call") and "pred" not in each:
        return labels
    return labels + after


def use_of(each, token):
    """"" if the instruction takes the token, ".dst" or ".src" if it waits for it, else None."""
    if each.get("subop") in ("allwr", "allrd") and int(each["srcs"][0].get("value", "-1"), 0) >> token & 1:
        return ".dst" if each["subop"] == "allwr" else ".src"
    return each["sbid"].get("func", "") if "sbid" in each and each["sbid"].get("id", 0) == token else None


def find_holders(code):
    """Returns {offset of a wait: offsets of all that it can wait for}."""
    index_at = {each["pc"]: i for i, each in enumerate(code)}
    holders = collections.defaultdict(set)
    for start, holder in enumerate(code):
        token = holder.get("sbid", {}).get("id", 0)
        if use_of(holder, token) != "":
            continue
        seen, states = set(), [(i, True) for i in successors(code, index_at, start)]
        while states:
            i, reads_sources = state = states.pop()
            if state in seen:
                continue
            seen.add(state)
            use = use_of(code[i], token)
            if use in ("", ".dst") or (use == ".src" and reads_sources):
                holders[code[i]["pc"]].add(holder["pc"])
            if use not in ("", ".dst"):
                states += [(j, reads_sources and use is None) for j in successors(code, index_at, i)]
    return holders


def definitions(value):
    if isinstance(value, dict):
        return value.get("defs", []) + value.get("adefs", []) + definitions(list(value.values()))
    return [i for item in value for i in definitions(item)] if isinstance(value, list) else []


def reads_user_memory(each):
    return each["op"] == "send" and each["dst"]["len"] and (
        each["subop"] == "slm" or (each["subop"] == "ugm" and each["srcs"][0]["stype"] == "flat"))


def address_sources(code, load_):
    """The offsets of the loads whose data the address is computed from."""
    by_id = {each["id"]: each for each in code}
    sources, seen, ids = set(), set(), list(load_["srcs"][0].get("adefs", []))
    while ids:
        each = by_id[ids.pop()]
        if reads_user_memory(each):
            sources.add(hex(each["pc"]))
        elif each["id"] not in seen:
            seen.add(each["id"])
            ids += definitions(each)
    return sources


def compare(kernels, platform):
    rows = json.loads(run("gputap", "report", "--by", "cause", "--format", "json", "capture"))["rows"]
    met = collections.Counter()
    for name, (_, binary) in kernels.items():
        code = disassemble(binary, platform)
        at = {each["pc"]: each for each in code}
        holders = find_holders(code)
        expected = {("stays", pc): 1 + (0 if pc in holders else sbid_samples(pc)) for pc in at}
        for pc, found in holders.items():
            if len(found) == 1:
                expected.setdefault(("moved", min(found)), {})[pc] = sbid_samples(pc)
            else:
                expected["several", pc] = sorted(found), sbid_samples(pc)
            met["several"] += len(found) > 1
            met["later in a loop"] += max(found) > pc
            met["reuse of a token"] += at[pc].get("sbid", {}).get("func") == ""

        got = {}
        for row in (row for row in rows if row["kernel"] == name):
            pc = int(row["offset"], 16)
            if row["waiters"]:
                got["moved", pc] = {int(offset, 16): int(samples)
                                    for offset, samples in re.findall(r"(\w+):(\d+)", row["waiters"])}
                assert sum(got["moved", pc].values()) == row["samples"] == row["sbid"], row
                if row["cause"].endswith("load"):
                    sources = address_sources(code, at[pc])
                    assert (row["cause"] == "dependent load") == bool(sources), row
                    assert row["address_from"] == (min(sources) if len(sources) == 1 else None), (sources, row)
                    met[row["cause"]] += 1
            elif row["candidates"]:
                got["several", pc] = [int(offset, 16) for offset in row["candidates"].split()], row["samples"]
            elif pc in at:
                got["stays", pc] = row["samples"]
        for key in expected.keys() | got.keys():
            assert got.get(key) == expected.get(key), (name, key, got.get(key), expected.get(key))
    print(", ".join(sorted(+met)))


def main():
    kernels = load(sys.argv[1])
    place(kernels)
    if len(sys.argv) > 2:
        compare(kernels, sys.argv[2])


main()
