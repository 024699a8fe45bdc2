#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# openssl, fixed work: sha256, aes-256-gcm and modular exponentiation
# usage: openssl.sh [SCALE]   (a whole number; 1 is about 0.3 CPU seconds natively)
set -eu
export PATH=/usr/bin:/bin LC_ALL=C
S=${1:-1}
T=$(mktemp -d "${TMPDIR:-/tmp}/wl.XXXXXX")
trap 'rm -rf "$T"' EXIT
export HOME="$T" TMPDIR="$T"
cd "$T"
: > cnf; export OPENSSL_CONF="$T/cnf"
yes stackprof | head -c 4000000 > in
# shellcheck disable=SC2046 # one argument a line is meant
openssl dgst -sha256 $(yes in | head -n $((20 * S))) > out
K=000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f
truncate -s $((50 * S))M zero
openssl mac -cipher aes-256-gcm -macopt hexkey:$K -macopt hexiv:000102030405060708090a0b -in zero GMAC > out
# Miller-Rabin on the prime 2^1279-1: the same Montgomery assembly as RSA.
P=7$(printf '%0319d' 0 | tr 0 F)
# shellcheck disable=SC2046
openssl prime -hex $(yes "$P" | head -n "$S") > out
