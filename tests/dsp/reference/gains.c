/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The gains, second moments and likelihood ratios of the three speech models. */
#include "reference.h"

/* The exponential integral E1(v), by its power series for v < 2 and its continued fraction above.
 */
static double
compute_exponential_integral (double v)
{
  if (v < 2) {
    double sum = -0.5772156649015329 - log (v), term = -1;
    for (int n = 1; n < 30; n++) {
      term *= -v / n;
      sum += term / n;
    }
    return sum;
  }
  double tail = 0;
  for (int n = 60; n > 0; n--)
    tail = n / (1 + n / (v + tail));
  return exp (-v) / (v + tail);
}

/* exp(-x) I_order(x), by the midpoint rule over the angles where the integrand is not negligible.
 */
static double
compute_scaled_bessel (int order, double x)
{
  enum { POINT_COUNT = 24 };
  const double step = fmin (PI, 12 / sqrt (x)) / POINT_COUNT;
  double sum = 0;
  for (int i = 0; i < POINT_COUNT; i++) {
    const double angle = (i + 0.5) * step;
    sum += exp (x * (cos (angle) - 1)) * cos (order * angle);
  }
  return sum * step / PI;
}

/* J_b(c), the integral over u > 0 of u^(b-1) exp(-u^2/2 - c u), times exp(-min(c, 0)^2/2). The
 * parabolic cylinder functions of (44.24) and the erfcx of (44.26) are both multiples of it. */
static double
compute_scaled_integral (double b, double c)
{
  if (fabs (c) > 10) {
    double sum = 0, term = 1;
    for (int n = 0; n <= 20; n++) {
      sum += term;
      term *= c > 0 ? -(b + 2 * n) * (b + 2 * n + 1) : (b - 1 - 2 * n) * (b - 2 - 2 * n);
      term /= 2 * (n + 1) * c * c;
    }
    return sum * (c > 0 ? tgamma (b) * pow (c, -b) : sqrt (2 * PI) * pow (-c, b - 1));
  }
  const double q = c < 0 ? c * c / 2 : 0;
  if (b == floor (b)) {
    const double j1 = sqrt (PI / 2) * exp (c * c / 2 - q) * erfc (c / sqrt (2));
    const double j2 = exp (-q) - c * j1;
    return b == 1 ? j1 : b == 2 ? j2 : j1 - c * j2;
  }
  double sum = 0;
  for (int j = 0; j <= 90; j++) {
    const double u = 0.05 * j * 0.05 * j, power = b < 1 ? 1 : b < 2 ? u : u * u;
    sum += (j == 0 ? 1 : 2) * power * exp (-u * u / 2 - c * u - q);
  }
  return 0.05 * sum;
}

typedef struct {
  double a, c0, d, q;
} Supergaussian;

static bool
is_gaussian (SeGainKind kind)
{
  return kind != SE_GAIN_MMSE_GAMMA && kind != SE_GAIN_MMSE_LAPLACE;
}

static Supergaussian
make_supergaussian (SeGainKind kind, double xi, double g)
{
  const bool is_gamma_model = kind == SE_GAIN_MMSE_GAMMA;
  const double c0 = sqrt ((is_gamma_model ? 0.75 : 2) / xi), d = sqrt (2 * g);
  return (Supergaussian){is_gamma_model ? 0.5 : 1, c0, d, pow (fmin (c0 - d, 0), 2) / 2};
}

/* The posterior moment of order `order`, up to a factor that is the same for all orders. */
static double
compute_moment (Supergaussian m, int order)
{
  return compute_scaled_integral (m.a + order, m.c0 - m.d) +
         (order % 2 ? -1 : 1) * exp (-m.q) * compute_scaled_integral (m.a + order, m.c0 + m.d);
}

/* (44.46) to (44.51) */
double
compute_second_moment (SeGainKind kind, double xi, double g)
{
  const double wiener = xi / (1 + xi);
  if (is_gaussian (kind))
    return wiener / 2 + wiener * wiener * g;
  const Supergaussian m = make_supergaussian (kind, xi, g);
  return compute_moment (m, 2) / (2 * compute_moment (m, 0));
}

double
compute_gain (SeGainKind kind, double xi, double g, double gamma)
{
  const double wiener = xi / (1 + xi), nu = wiener * gamma;
  if (kind == SE_GAIN_WIENER) /* (44.23) */
    return wiener;
  if (kind == SE_GAIN_LSA) /* (44.31) */
    return wiener * exp (compute_exponential_integral (nu) / 2);
  if (kind == SE_GAIN_STSA) /* Ephraim and Malah 1984 */
    return sqrt (PI * nu) / (2 * gamma) *
           ((1 + nu) * compute_scaled_bessel (0, nu / 2) + nu * compute_scaled_bessel (1, nu / 2));
  if (g < 1e-10)
    return 2 * compute_second_moment (kind, xi, 0);
  const Supergaussian m = make_supergaussian (kind, xi, g); /* (44.24), (44.26) */
  return compute_moment (m, 1) / (m.d * compute_moment (m, 0));
}

/* The ratio of one part, real or imaginary. Departure: each speech model has its own ratio, whereas
 * the publication gives only the Gaussian one, (44.69). */
double
compute_log_likelihood_ratio (SeGainKind kind, double xi, double g)
{
  if (is_gaussian (kind))
    return xi / (1 + xi) * g - log (1 + xi) / 2;
  const Supergaussian m = make_supergaussian (kind, xi, g);
  return m.q + log (pow (m.c0, m.a) * compute_moment (m, 0) / (2 * tgamma (m.a)));
}

/* (44.6) */
double
compute_posterior (double prior, double log_ratio)
{
  if (prior <= 0 || prior >= 1)
    return prior;
  return 1 / (1 + (1 - prior) / prior * exp (-log_ratio));
}
