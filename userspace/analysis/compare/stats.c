// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdbool.h>

#include "analysis/compare/stats.h"

void moments_add(struct moments *moments, double value)
{
	double distance = value - moments->mean;

	moments->count++;
	moments->mean += distance / (double)moments->count;
	moments->squares += distance * (value - moments->mean);
}

void moments_pad(struct moments *moments, size_t count)
{
	while (moments->count < count)
		moments_add(moments, 0);
}

void moments_stretch(struct moments *moments, size_t count)
{
	if (count <= moments->count)
		return;
	moments->squares *= (double)(count - 1) / (double)(moments->count - 1);
	moments->count = count;
}

/*
 * The chance that Student's |t| is under sqrt(@degrees) * tan(@angle). For whole
 * degrees of freedom that is a finite series in the angle's cosine.
 */
static double chance_within(double angle, unsigned int degrees)
{
	bool odd = degrees % 2;
	double cosine = cos(angle);
	double term = odd ? cosine : 1;
	double sum = 0;

	for (unsigned int power = odd; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	sum *= sin(angle);
	return odd ? (angle + sum) / M_PI_2 : sum;
}

static double quantile(struct level *level, unsigned int degrees)
{
	double low = 0, high = M_PI_2;

	if (level->quantiles[degrees])
		return level->quantiles[degrees];
	for (int step = 0; step < 52; step++) {
		double angle = (low + high) / 2;

		if (chance_within(angle, degrees) < 1 - level->alpha)
			low = angle;
		else
			high = angle;
	}
	level->quantiles[degrees] = sqrt(degrees) * tan(high);
	return level->quantiles[degrees];
}

static double variance_of_mean(const struct moments *moments, double least)
{
	double count = (double)moments->count;

	return fmax(moments->squares / (count - 1), least) / count;
}

double welch_margin(const struct moments *a, const struct moments *b,
		    double least_variance, struct level *level)
{
	double of_a = variance_of_mean(a, least_variance);
	double of_b = variance_of_mean(b, least_variance);
	double sum = of_a + of_b, degrees;

	if (!sum)
		return 0;
	degrees = 1 / (pow(of_a / sum, 2) / (double)(a->count - 1) +
		       pow(of_b / sum, 2) / (double)(b->count - 1));
	/* Rounding down errs on the side of a wider interval. */
	degrees = fmin(fmax(floor(degrees + 1e-9), 1), MAX_DEGREES);
	return quantile(level, (unsigned int)degrees) * sqrt(sum);
}
