/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the target and the gates what tasks do, from the kernel's tracepoints. */
#ifndef OP_PROBES_H
#define OP_PROBES_H

/* These need op_lock, and an open target. No probe is running once they are detached. */
int op_probes_attach(void);
void op_probes_detach(void);

#endif
