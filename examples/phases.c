// SPDX-License-Identifier: MIT
/*
 * Two phases spend their time in the same function, so a profile by symbol cannot tell them apart.
 *
 *	cc phases.c $(pkg-config --cflags --libs opmark) -o phases
 *	opcontrol --event=page-faults,task-clock -- ./phases
 *	opreport --phases
 */
#include <opmark.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define TABLE_SIZE (1 << 20) /* too small for a huge page */
#define NR_REQUESTS 1000
#define REQUEST_STREAM 0

static void fill(char *table, int value)
{
	memset(table, value, TABLE_SIZE);
}

static int serve(int request)
{
	char *table =
		mmap(NULL, TABLE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (table == MAP_FAILED)
		return -1;

	opmark_begin("load"); /* the pages are new, and fault */
	fill(table, 0);
	opmark_end("load");

	opmark_begin("update"); /* now they are there */
	fill(table, request);
	opmark_end("update");

	return munmap(table, TABLE_SIZE);
}

int main(void)
{
	for (int request = 0; request < NR_REQUESTS; request++) {
		opmark(REQUEST_STREAM, request);
		opmark_begin("request");
		if (serve(request)) {
			perror("phases");
			return 1;
		}
		opmark_end("request");
	}
	return 0;
}
