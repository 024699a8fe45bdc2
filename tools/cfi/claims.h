/* SPDX-License-Identifier: GPL-2.0 */
/* Turning an attempt that has succeeded into rules, and into leads for the attempts after it. */
#ifndef _STACKPROF_CFI_CLAIMS_H
#define _STACKPROF_CFI_CLAIMS_H

#include "tools/cfi/flow.h"

/**
 * struct cfi_lead - a state in which unsettled code may run
 * @offset: for a call that was postponed, where it would return to. For a jump through a
 *	register, the end of the last block of its function so far
 * @owner: the start of the function that has this state
 * @returns: the callee is known to return
 * @ambiguous: for a jump through a register, the function has others with another frame
 * @machine: the state
 */
struct cfi_lead {
	u32 offset;
	u32 owner;
	bool returns;
	bool ambiguous;
	struct cfi_machine machine;
};

/**
 * struct cfi_claims - all the attempts on one file
 * @flow: the latest
 * @postponed: struct cfi_lead: calls after which the function may go on
 * @dispatches: struct cfi_lead by owner: its jump through a register, one with a frame if any
 * @clashes: u32: settled code that has turned out to run in more than one state
 */
struct cfi_claims {
	struct cfi_flow_graph flow;
	GArray *postponed;
	GHashTable *dispatches;
	GArray *clashes;
};

void cfi_claims_init(struct cfi_claims *claims, struct cfi_codemap *map);
void cfi_claims_release(struct cfi_claims *claims);

/* Settles what the latest attempt proves, given that its start is true unless it was refuted. */
void cfi_claim(struct cfi_claims *claims, u32 owner);

#endif /* _STACKPROF_CFI_CLAIMS_H */
