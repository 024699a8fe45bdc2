// SPDX-License-Identifier: GPL-2.0
/* Runs OpenSSL's assembly: once to set up, and again after stopping itself. */
#include <openssl/bn.h>
#include <openssl/evp.h>
#include <signal.h>
#include <stdlib.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))

static unsigned char input[1200] = { 1, 2, 3 }, output[sizeof(input) + 64];

static void require(int ok)
{
	if (ok <= 0)
		abort();
}

static void digests(void)
{
	static const char *const names[] = { "MD5", "SHA1", "SHA256", "SHA512", "SHA3-256" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(names); i++)
		require(EVP_Q_digest(NULL, names[i], NULL, input, 300, output, NULL));
}

static void ciphers(void)
{
	static const char *const names[] = {
		"AES-128-GCM", "AES-256-CBC", "AES-128-CTR", "AES-128-XTS", "AES-128-OCB",
		"ChaCha20-Poly1305",
	};
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	size_t i;
	int size;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		EVP_CIPHER *cipher = EVP_CIPHER_fetch(NULL, names[i], NULL);

		require(EVP_EncryptInit(context, cipher, input, input));
		require(EVP_EncryptUpdate(context, output, &size, input, sizeof(input)));
		require(EVP_EncryptFinal(context, output, &size));
		require(EVP_DecryptInit(context, cipher, input, input));
		require(EVP_DecryptUpdate(context, output, &size, input, sizeof(input)));
		EVP_CIPHER_free(cipher);
	}
	EVP_CIPHER_CTX_free(context);
}

static void powers(int bits)
{
	BIGNUM *modulus = BN_new(), *base = BN_new(), *result = BN_new();
	BN_CTX *context = BN_CTX_new();

	require(BN_set_word(modulus, 189) && BN_set_bit(modulus, bits - 1));
	require(BN_set_word(base, 77));
	require(BN_mod_exp_mont_consttime(result, base, base, modulus, context, NULL));
	BN_CTX_free(context);
	BN_free(result);
	BN_free(base);
	BN_free(modulus);
}

static void run(int with_keys)
{
	digests();
	ciphers();
	powers(512);
	if (!with_keys)
		return;
	powers(1024);
	EVP_PKEY_free(EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256"));
	EVP_PKEY_free(EVP_PKEY_Q_keygen(NULL, NULL, "X25519"));
}

int main(int argc, char **argv)
{
	run(argc > 1);
	raise(SIGSTOP);
	run(argc > 1);
	_Exit(0);
}
