# SPDX-License-Identifier: GPL-2.0

.PHONY: deb
deb:
	@tools/scripts/deps libs build deb
	@tools/packaging/build-deb $(VERSION) build/deb
