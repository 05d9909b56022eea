// SPDX-License-Identifier: GPL-2.0-or-later
#include "libop/estimate/statistics.h"

#include <math.h>

double op_moments_variance(const struct op_moments *moments, unsigned int count)
{
	if (count < 2)
		return 0;
	return fmax(moments->squares - moments->sum * moments->sum / count, 0) / (count - 1);
}

/* A polynomial in 1/freedom: exact at infinity, and within 3% down to 1. */
double op_student95(double freedom)
{
	double x = 1 / fmax(freedom, 1);

	return OP_Z95 + x * (2.37 + x * (2.82 + x * (1.9 + x * x * 3.756)));
}

/* Wilson and Hilferty: the cube root of a gamma variable is nearly normal. */
double op_gamma_point(double mean, double variance, double z)
{
	if (mean <= 0)
		return 0;

	double spread = fmin(variance / (9 * mean * mean), 1.0 / 9);
	double root = 1 - spread + z * sqrt(variance) / (3 * mean);

	return root > 0 ? mean * root * root * root : 0;
}

double op_normal_point(double chance)
{
	double low = 0, high = 40;

	while (high - low > 1e-9) {
		double middle = (low + high) / 2;

		if (erfc(middle / M_SQRT2) > chance)
			low = middle;
		else
			high = middle;
	}
	return high;
}

/* The inverse of Wallace's approximation, which holds far out in the tail. */
static double student_by_wallace(double freedom, double z)
{
	double stretched = z * (8 * freedom + 3) / (8 * freedom + 1);

	return sqrt(freedom * expm1(stretched * stretched / freedom));
}

/* For 1, 2 and 4 degrees of freedom, the point that is passed by @chance has a closed form. */
static double student_exactly(int freedom, double chance)
{
	double both = chance * (2 - chance);

	if (freedom == 1)
		return 1 / tan(M_PI_2 * chance);
	if (freedom == 2)
		return (1 - chance) * sqrt(2 / both);
	return 2 * sqrt(fmax(cos(acos(sqrt(both)) / 3) / sqrt(both) - 1, 0));
}

/* Between those, its logarithm is nearly linear in 1/freedom. */
double op_student_point(double freedom, double z)
{
	double n = fmax(freedom, 1), chance = fmax(erfc(z / M_SQRT2), 1e-300);
	int below = n < 2 ? 1 : 2;

	if (n > 4)
		return student_by_wallace(n, z);

	double part = 2 * (1 - below / n);

	return pow(student_exactly(below, chance), 1 - part) *
	       pow(student_exactly(2 * below, chance), part);
}
