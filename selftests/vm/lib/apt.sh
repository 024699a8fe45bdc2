# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Packages of any suite and architecture, fetched without privilege and never installed.

# The address of the machine's own archive for a suite, known by origin if apt has lists.
archive_of()
{
	# shellcheck disable=SC2016
	local query=(apt-get indextargets --format '$(REPO_URI)' "Release: $1" "Component: main")

	{ "${query[@]}" "Origin: Debian"; "${query[@]}" --no-release-info; } | sed -n 1p
}

# apt_open SUITE ARCH [TYPE]: gives the functions below a private apt state in ./.apt.
apt_open()
{
	local suite=$1 type=${3:-deb} state=$PWD/.apt archive security
	local key="[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"

	archive=${DEBIAN_MIRROR:-$(archive_of bookworm)}
	security=$(archive_of bookworm-security)
	[ -n "$archive" ] || die "apt knows no Debian 12 archive: set DEBIAN_MIRROR"

	rm -rf "$state"
	mkdir -p "$state"/{lists/partial,archives/partial,none}
	touch "$state/status"
	{
		echo "$type $key $archive ${suite%-backports} main"
		[[ $suite != *-backports ]] || echo "$type $key $archive $suite main"
		[[ $suite != bookworm || -z $security ]] ||
			echo "$type $key $security $suite-security main"
	} >"$state/sources.list"

	# The machine's proxy settings apply; its hooks, which clean its own cache, must not.
	cat >"$state/apt.conf" <<-END
		#clear APT::Update;
		#clear APT::Architectures;
		#clear APT::Default-Release;
		APT::Architecture "$2";
		APT::Architectures { "$2"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Debug::NoLocking "true";
		Dir::Cache "$state";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::SourceList "$state/sources.list";
		Dir::Etc::SourceParts "$state/none";
		Dir::Etc::PreferencesParts "$state/none";
		Dir::State "$state";
		Dir::State::Lists "$state/lists";
		Dir::State::status "$state/status";
	END
	[[ $suite != *-backports ]] || echo "APT::Default-Release \"$suite\";" >>"$state/apt.conf"
	apt_options=(-q -c "$state/apt.conf")
	apt-get "${apt_options[@]}" --error-on=any update
}

apt_close()
{
	rm -rf .apt
}

# apt_depends PACKAGE PATTERN: the direct dependencies whose names match.
apt_depends()
{
	apt-cache "${apt_options[@]}" depends "$1" | sed -n 's/^ *|\?\(Pre\)\?Depends: //p' |
		{ grep -E "$2" || true; }
}

# unpack FOLDER DEB [TAR-OPTION...]: into a tree with a merged /usr.
unpack()
{
	local folder=$1 deb=$2 name

	shift 2
	for name in bin sbin lib lib64; do
		mkdir -p "$folder/usr/$name"
		ln -sfn "usr/$name" "$folder/$name"
	done
	dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$folder" --keep-directory-symlink \
		--no-same-owner --exclude=./usr/share/{doc,info,locale,man} "$@"
}

# apt_unpack FOLDER PACKAGE [TAR-OPTION...]: one package, without its dependencies.
apt_unpack()
{
	local folder=$1 package=$2

	shift 2
	(cd .apt && apt-get "${apt_options[@]}" download "$package")
	unpack "$folder" .apt/"$package"_*.deb "$@"
}

# apt_unpack_all FOLDER PACKAGE...: with their dependencies. None of their code runs.
apt_unpack_all()
{
	local folder=$1 deb link

	shift
	apt-get "${apt_options[@]}" install -y --download-only "$@"
	for deb in .apt/archives/*.deb; do
		unpack "$folder" "$deb"
	done
	# An absolute link would lead a cross linker to the host's libraries.
	find "$folder/usr" -type l -lname '/*' | while read -r link; do
		ln -sfn "$(realpath -ms --relative-to="${link%/*}" "$folder$(readlink "$link")")" "$link"
	done
}

# wrap_programs ROOT FOLDER...: makes the programs in the folders run on the loader and
# libraries under ROOT, which are newer than the host's. That needs no chroot.
wrap_programs()
{
	local libraries=$1/usr/lib/x86_64-linux-gnu program

	shift
	find "$@" -type f -perm -u+x ! -name '*.so*' ! -name '*.elf' | while read -r program; do
		[[ $(readelf -lW "$program" 2>/dev/null) == *ld-linux-x86-64* ]] || continue
		mv "$program" "$program.elf"
		cat >"$program" <<-END
			#!/bin/sh
			exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" \\
				--argv0 "\$0" "$(realpath "$program.elf")" "\$@"
		END
		chmod +x "$program"
	done
}
