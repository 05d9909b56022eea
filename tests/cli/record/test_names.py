# SPDX-License-Identifier: GPL-2.0-or-later
"""Live recordings of programs whose hot function is known: the right name, or none."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from harness import ROOT, program
from top_ten import STANDARD_ERRORS, largest_difference, sample_top_ten

SOURCE = ROOT / "tests" / "programs" / "named_code.c"
RECORD = ("opcontrol", "--event=cpu-clock:1000000:0:0:1")
BUILD_IDS = pytest.mark.parametrize("build_id", ["-Wl,--build-id", "-Wl,--build-id=none"])


def build(sh, output, name, *flags):
    sh.run("cc", "-O1", f"-DHOT={name}", *flags, "-o", output, SOURCE, "-ldl")


def shares(sh, key="symbol"):
    rows = sh.report("-l")["symbols"]
    total = sum(row["events"][0]["samples"] for row in rows)
    found = Counter()
    for row in rows:
        found[row[key]] += row["events"][0]["samples"] / total
    return found


def shares_in(sh, script, *settings):
    sh.run(*RECORD, *settings, "--", "sh", "-ec", script)
    return shares(sh)


def warnings(sh):
    return sh.run("opreport", "-l").stderr


def in_namespace(sh, *flags):
    unshare = " ".join(["unshare", "-rm", *flags])
    if sh.run("sh", "-c", f"{unshare} true", status=None).returncode:
        pytest.skip("no namespaces")
    return unshare


@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-no-pie",)])
def test_executables(sh, flags):
    build(sh, "a", "alpha", *flags)
    assert shares_in(sh, "./a spin")["alpha"] > 0.7


def test_libraries_that_share_an_address(sh):
    build(sh, "a", "alpha")
    for name in ("one", "two"):
        build(sh, f"{name}.so", name, "-shared", "-fPIC")
    addresses = sh.run(*RECORD, "--", "./a", "open", "./one.so", "one", "./two.so", "two").stdout
    assert len(set(addresses.split())) == 1
    found = shares(sh)
    assert found["one"] > 0.25 and found["two"] > 0.25


def test_already_running_and_deleted(sh):
    build(sh, "a", "alpha")
    with subprocess.Popen(["./a", "spin", "1000000"], cwd=sh.directory) as process:
        (sh.directory / "a").unlink()
        sh.run(*RECORD, f"--pid={process.pid}")
    assert shares(sh)["alpha"] > 0.7


def test_short_processes_are_named_or_shown_as_unattributed(sh):
    build(sh, "a", "alpha", "-static")
    sh.run("opcontrol", "--event=cpu-clock:1000000", "--", "sh", "-c",
           "for i in $(seq 1000); do ./a spin 800; done")
    report = sh.report("-l")
    named = sum(row["events"][0]["estimate"] for row in report["symbols"]
                if row["symbol"] == "alpha")
    assert named + report["events"][0]["unattributed"] > 0.6 * 800e6
    assert named > 0.6 * 800e6 or "no sample accounts" in warnings(sh)


@BUILD_IDS
@pytest.mark.parametrize("replace", ["mv b a", "cat b >a"])
def test_replaced_while_recording_and_rebuilt_afterwards(sh, build_id, replace):
    build(sh, "a", "alpha", build_id)
    build(sh, "b", "beta", build_id, "-O2")
    found = shares_in(sh, f"./a spin; sleep 0.3; {replace}; ./a spin")
    assert found["alpha"] > 0.25 and found["beta"] > 0.25
    build(sh, "a", "gamma_ray", build_id)
    assert shares(sh) == found


@BUILD_IDS
def test_another_file_at_the_same_path_in_a_namespace(sh, build_id):
    build(sh, "a", "alpha", build_id)
    build(sh, "b", "beta", build_id, "-O2")
    found = shares_in(sh, f"{in_namespace(sh)} sh -ec 'mount --bind b a; ./a spin 500000'")
    assert found["beta"] > 0.7 and "alpha" not in found


def test_vdso(sh):
    build(sh, "a", "alpha")
    shares_in(sh, "./a clock")
    assert shares(sh, "image")["[vdso]"] > 0.2


@BUILD_IDS
def test_debug_link_is_believed_only_if_it_matches(sh, build_id):
    build(sh, "a", "alpha", build_id)
    sh.run("objcopy", "--only-keep-debug", "a", "a.debug")
    sh.run("objcopy", "--strip-all", "--add-gnu-debuglink=a.debug", "a")
    assert shares_in(sh, "./a spin")["alpha"] > 0.7
    build(sh, "a.debug", "beta", build_id, "-O2")
    found = shares_in(sh, "./a spin")
    assert sum(share for name, share in found.items() if name.startswith("a+0x")) > 0.7


def test_truncated_binary_costs_only_its_own_names(sh):
    build(sh, "a", "alpha")
    build(sh, "b", "beta")
    sh.run("truncate", "--size=-1500", "b")
    found = shares_in(sh, "./b spin; ./a spin")
    assert found["alpha"] > 0.25 and found["(no symbols)"] > 0.25
    assert "ELF" in warnings(sh)


def test_overloads_and_rust(sh):
    mangled = {"_Z4worki": "work(int)", "_Z4workd": "work(double)",
               "_ZN4demo4spin17h0123456789abcdefE": "demo::spin"}
    for name in mangled:
        build(sh, name, name)
    found = shares_in(sh, ";".join(f"./{name} spin" for name in mangled))
    assert all(found[name] > 0.15 for name in mangled.values()), found


@pytest.mark.parametrize("contained", [False, True])
def test_jit_map_that_grows_and_is_deleted(sh, contained):
    build(sh, "a", "alpha")
    found = shares_in(sh, f"{in_namespace(sh, '-pf') if contained else ''} ./a jit plain")
    assert found["first one"] > 0.25 and found["second"] > 0.25
    image = shares(sh, "image").most_common(1)[0][0]
    assert re.fullmatch(r"anon \(tgid:\d+ range:0x0-0x[0-9a-f]{4,5}\)", image)


def test_jit_address_listed_twice_gets_neither_name(sh):
    build(sh, "a", "alpha")
    found = shares_in(sh, "./a jit twice")
    assert found["(ambiguous: first one or second)"] > 0.6
    assert "first one" not in found and "second" not in found


@pytest.mark.parametrize("how", ["flushed", "late"])
def test_jitdump_names_code_by_when_it_ran(sh, how):
    found = shares_in(sh, f"{program('jit_dump')} {how}")
    assert 0.15 < found["first"] < 0.4 and 0.45 < found["second"] < 0.75


def test_jitdump_that_is_cut_short_leaves_a_doubt(sh):
    found = shares_in(sh, f"{program('jit_dump')} cut")
    assert found["first (or later code)"] > 0.3 and found["first"] < 0.6


def test_jitdump_on_another_clock_gives_no_names(sh):
    assert shares_in(sh, f"{program('jit_dump')} foreign")["(no symbols)"] > 0.7
    assert "CLOCK_MONOTONIC" in warnings(sh)


def test_linked_jit_map_is_ignored(sh):
    build(sh, "a", "alpha")
    assert shares_in(sh, "./a jit linked")["(no symbols)"] > 0.7
    assert "not a link" in warnings(sh)


def test_jit_map_of_another_user_is_ignored(sh):
    if os.geteuid():
        pytest.skip("giving a file away needs root")
    build(sh, "a", "alpha")
    found = shares_in(
        sh, "touch /tmp/perf-$$.map; chown 54321 /tmp/perf-$$.map; exec ./a jit plain")
    assert found["(no symbols)"] > 0.7


def test_code_in_a_file_that_is_not_elf(sh):
    countdowns = {"x86_64": "48ffcf75fbc3", "aarch64": "000400f1e1ffff54c0035fd6"}
    (sh.directory / "raw").write_bytes(bytes.fromhex(countdowns[os.uname().machine]))
    sh.run(*RECORD, "--", sys.executable, "-c", """if True:
        import ctypes, mmap
        with open("raw", "rb") as raw:
            code = mmap.mmap(raw.fileno(), 0, mmap.MAP_PRIVATE, 7)
        start = ctypes.addressof(ctypes.c_char.from_buffer(code))
        ctypes.CFUNCTYPE(None, ctypes.c_long)(start)(10**9)""")
    assert shares(sh, "image")[str(sh.directory / "raw")] > 0.5
    assert shares(sh)["(no symbols)"] > 0.5


def test_image_filter(sh):
    build(sh, "a", "alpha")
    build(sh, "b", "beta")
    (sh.directory / "link").symlink_to("a")
    found = shares_in(sh, "./a spin; ./b spin", f"--image={sh.directory}/link")
    assert found["alpha"] > 0.7 and "beta" not in found
    assert "--image kept only" in warnings(sh) and "no sample accounts" not in warnings(sh)


@pytest.mark.skipif(os.geteuid() != 0, reason="a system-wide run needs root")
def test_image_filter_by_cpu(sh):
    for name in "ab":
        shutil.copy(program("faults"), sh.directory / name)
    sh.run("opcontrol", "--event=page-faults:10", "--separate=cpu", f"--image={sh.directory}/a",
           "--system-wide", "--", "sh", "-c", "./a 4000 migrate; ./b 4000 migrate")
    assert "no sample accounts" not in sh.run("opreport", "-l").stderr


def test_vmlinux(sh):
    def kernel_share(setting, image):
        sh.run("opcontrol", "--event=cpu-clock:1000000", setting, "--", "dd", "if=/dev/zero",
               "of=/dev/null", "bs=1M", "count=2000")
        return shares(sh, "image")[image]

    if os.geteuid():
        pytest.skip("the kernel needs root")
    assert kernel_share("--no-vmlinux", "no-vmlinux") > 0.5
    build(sh, "a", "alpha")
    assert kernel_share(f"--vmlinux={sh.directory}/a", f"{sh.directory}/a") > 0.5
    assert "come from /proc/kallsyms" in warnings(sh)


@pytest.mark.skipif(os.geteuid(), reason="the kernel needs root")
def test_bpf_programs_that_follow_one_another(sh):
    listed = sh.run("sh", "-c", "cat /proc/sys/net/core/bpf_jit_enable "
                    "/proc/sys/net/core/bpf_jit_kallsyms", status=None).stdout
    status = sh.run("opcontrol", "--event=cpu-clock:1000000", "--", program("bpf_spin"), "one",
                    "two", status=None).returncode
    if status == 77 or listed.split() != ["1", "1"]:
        pytest.skip("the kernel does not compile and list BPF programs for us")
    found = {re.sub("^bpf_prog_[0-9a-f]{16}_", "", name): share
             for name, share in shares(sh).items()}
    assert 0.2 < found["one"] < 0.6 and 0.2 < found["two"] < 0.6
    assert shares(sh, "image")["[bpf]"] > 0.5


def test_a_copied_session_needs_no_binaries(sh):
    build(sh, "a", "alpha")
    shares_in(sh, "./a spin")
    before = sh.run("opreport", "-l").stdout
    shutil.copytree(sh.directory / "oprofile_data", sh.directory / "copy")
    sh.run("rm", "-r", "a", "oprofile_data")
    assert "alpha" in before and sh.run("opreport", "-l", "--session-dir=copy").stdout == before


def test_top_ten_functions_agree_with_perf(sh):
    if not shutil.which("node") or sh.run(
            "sh", "-c", "perf stat -e cpu-clock:u true", status=None).returncode:
        pytest.skip("needs perf and node")
    top = sample_top_ten(lambda *argv: sh.run(*argv).stdout)
    assert largest_difference(top) <= STANDARD_ERRORS, top


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="only x86 has .plt.sec")
def test_plt_sec_stubs(sh):
    # Some CPUs hardly take an interrupt in a stub, so its slot is made to lead back to it.
    (sh.directory / "a.s").write_text(
        ".globl main\nmain: movq $getpid, slots+24(%rip)\njmp getpid\n")
    sh.run("cc", "-no-pie", "-Wl,-z,ibtplt,-z,lazy,--defsym=slots=ADDR(.got.plt)", "-o", "a", "a.s")
    assert ".plt.sec" in sh.run("objdump", "-h", "a").stdout
    assert shares_in(sh, "timeout 0.5 ./a || true")["getpid@plt"] > 0.7


@pytest.mark.skipif(not os.path.isdir("/usr/lib/debug"), reason="nowhere to mount debug files")
def test_debug_file_by_build_id_in_a_namespace(sh):
    build(sh, "a", "alpha", "-Wl,--build-id=0x0123456789abcdef")
    (sh.directory / "debug/.build-id/01").mkdir(parents=True)
    sh.run("objcopy", "--only-keep-debug", "a", "debug/.build-id/01/23456789abcdef.debug")
    sh.run("strip", "a")
    script = "mount --bind debug /usr/lib/debug; ./a spin 600000"
    assert shares_in(sh, f"{in_namespace(sh)} sh -ec '{script}'")["alpha"] > 0.7


@pytest.mark.skipif(os.geteuid(), reason="the kernel needs root")
def test_vmlinux_with_the_running_build_id_gives_the_names(sh):
    with open("/sys/kernel/notes", "rb") as notes, open("/proc/kallsyms") as kallsyms:
        found = re.search(b"\x14\0\0\0\3\0\0\0GNU\0(.{20})", notes.read(), re.DOTALL)
        if not found or not any(int(line.split()[0], 16) for line in kallsyms):
            pytest.skip("the kernel hides its build id or its addresses")
    (sh.directory / "k.s").write_text(".text\n_stext:\nwhole: .skip 1<<25\n.size whole, 1<<25\n")
    sh.run("cc", "-nostdlib", "-static", f"-Wl,--build-id=0x{found[1].hex()}", "-o", "k", "k.s")
    sh.run("opcontrol", "--event=cpu-clock:1000000", f"--vmlinux={sh.directory}/k", "--", "dd",
           "if=/dev/zero", "of=/dev/null", "bs=1M", "count=2000")
    assert shares(sh)["whole"] > 0.5
