/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The distributions behind the intervals. */
#pragma once

#define OP_Z95 1.959964

/* Of some values. Starts zeroed. */
struct op_moments {
	double sum, squares;
};

static inline void op_moments_add(struct op_moments *moments, double value)
{
	moments->sum += value;
	moments->squares += value * value;
}

/* The sample variance of @count values, of which those never added are 0. One alone has none. */
double op_moments_variance(const struct op_moments *moments, unsigned int count);

/* The two-sided 95% point of Student's t, for 1 or more degrees of freedom. */
double op_student95(double freedom);

/* The point @z standard normal units out in a gamma distribution of this mean and variance. */
double op_gamma_point(double mean, double variance, double z);

/* The distance from its mean that a standard normal variable passes, either way, by @chance. */
double op_normal_point(double chance);

/* The point of Student's t that is as rare as @z. It errs a little outwards. */
double op_student_point(double freedom, double z);
