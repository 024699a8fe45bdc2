// SPDX-License-Identifier: GPL-2.0
/* Runs the assembly of OpenBLAS, GMP or zstd, for ever; it stops itself after the first round. */
#include <cblas.h>
#include <gmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define SIDE		37
#define TEXT_BYTES	6000

static void matrices(void)
{
	static double a[2 * SIDE * SIDE], b[2 * SIDE * SIDE], c[2 * SIDE * SIDE];
	static const double one[] = { 1, 0 };

	for (int i = 0; i < 2 * SIDE * SIDE; i++)
		a[i] = i % 7 + 1;
	cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, SIDE, SIDE, SIDE, 1, a, SIDE, a, SIDE,
		    0, c, SIDE);
	cblas_sgemm(CblasColMajor, CblasTrans, CblasNoTrans, SIDE, SIDE, SIDE, 1, (float *)b, SIDE,
		    (float *)b, SIDE, 0, (float *)c, SIDE);
	cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, SIDE / 2, SIDE / 2, SIDE / 2, one, a,
		    SIDE, a, SIDE, one, c, SIDE);
	cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasUnit, SIDE, SIDE, 1, b,
		    SIDE, c, SIDE);
	cblas_dgemv(CblasColMajor, CblasNoTrans, SIDE, SIDE, 1, a, SIDE, b, 1, 0, c, 1);
	cblas_daxpy(SIDE, cblas_dnrm2(SIDE, a, 1) + cblas_ddot(SIDE, a, 1, b, 1), a, 1, c, 1);
}

static void integers(void)
{
	mpz_t a, b, c;

	mpz_inits(a, b, c, NULL);
	mpz_fac_ui(a, 700);
	mpz_fib_ui(b, 3000);
	mpz_mul(c, a, a);
	mpz_tdiv_q(c, c, b);
	mpz_gcd(c, c, b);
	mpz_sqrt(c, a);
	mpz_setbit(b, 0);
	mpz_powm_ui(c, c, 65537, b);
	free(mpz_get_str(NULL, 10, a));
	mpz_clears(a, b, c, NULL);
}

static void texts(void)
{
	static char text[TEXT_BYTES], packed[ZSTD_COMPRESSBOUND(TEXT_BYTES)];
	static size_t size;
	unsigned int seed = 1;

	for (int i = 0; !size && i < TEXT_BYTES; i++)
		text[i] = "eeeettaaoinshr  "[rand_r(&seed) % 16];
	size = size ?: ZSTD_compress(packed, sizeof(packed), text, sizeof(text), 1);
	if (ZSTD_decompress(text, sizeof(text), packed, size) != sizeof(text))
		abort();
}

int main(int argc, char **argv)
{
	void (*work)(void) = argc < 2 || !strcmp(argv[1], "blas") ? matrices :
			     !strcmp(argv[1], "gmp") ? integers : texts;

	work();
	if (argc < 3)
		raise(SIGSTOP);
	for (;;)
		work();
}
