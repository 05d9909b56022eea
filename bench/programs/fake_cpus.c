// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Preloaded, it makes opcontrol see 256 CPUs that any task may use. Events for those that do not
 * exist are opened on CPU 1, so the program must keep to CPU 0.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NR_ARGUMENTS 6

static const char all_cpus[] = "0-255\n";

static int is_list_of_cpus(const char *path)
{
	const char *name = strrchr(path, '/') ?: path;

	return (strstr(path, "/devices/system/cpu/") && !strstr(path, "/cpu/cpu") &&
		(!strcmp(name, "/online") || !strcmp(name, "/present") ||
		 !strcmp(name, "/possible"))) ||
	       (strstr(name, "cpuset.") && strstr(name, "cpus"));
}

static int open_all_cpus(void)
{
	int fd = memfd_create("cpus", MFD_CLOEXEC);

	return pwrite(fd, all_cpus, strlen(all_cpus), 0) < 0 ? -1 : fd;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int open64(const char *path, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);
	mode_t mode = va_arg(rest, mode_t);

	va_end(rest);
	return is_list_of_cpus(path) ? open_all_cpus() : openat(AT_FDCWD, path, flags, mode);
}

int open(const char *path, int flags, ...) __attribute__((alias("open64")));

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	long at[NR_ARGUMENTS];
	va_list rest;

	va_start(rest, number);
	for (int i = 0; i < NR_ARGUMENTS; i++)
		at[i] = va_arg(rest, long);
	va_end(rest);
	if (number == SYS_perf_event_open && (int)at[2] > 1)
		at[2] = 1;
	return real(number, at[0], at[1], at[2], at[3], at[4], at[5]);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
