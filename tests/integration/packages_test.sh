#!/bin/bash
# config/install-packages.sh with the real apt, which here has a root and a repository of its own, and only simulates.
source "$(dirname "$0")/lib.sh"

if ! command -v apt-get >/dev/null; then
    skip "installing packages" "this system has no apt"
    finish
fi

installer=$root/config/install-packages.sh
mkdir -p bin repository etc/apt/{apt.conf,preferences}.d var/lib/{apt/lists,dpkg} var/cache/apt/archives
touch var/lib/dpkg/status
printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
chmod +x bin/sudo
cat >apt.conf <<END
Dir "$scratch/";
Dir::State::status "$scratch/var/lib/dpkg/status";
APT::Get::Simulate "true";
APT::Sandbox::User "$(id -un)";
END
echo "deb [trusted=yes] copy:$scratch/repository ./" >etc/apt/sources.list
export APT_CONFIG=$scratch/apt.conf DPKG_ADMINDIR=$scratch/var/lib/dpkg PATH=$scratch/bin:$PATH
unset MAKEFLAGS

# offer_all_but PACKAGE...: the others recommend libdivide-dev, so apt knows that name even when it has no version.
offer_all_but() {
    local package
    rm -rf var/lib/apt/lists/* var/cache/apt/*.bin
    for package in $("$installer" --list build); do
        [[ " $* " == *" $package "* ]] ||
            printf 'Package: %s\nVersion: 1\nArchitecture: all\nRecommends: libdivide-dev\nFilename: x.deb\nSize: 1\n\n' "$package"
    done >repository/Packages
}

offer_all_but
output=$("$installer" build 2>&1)
check_match "it succeeds where apt has every package" "$? $output" '^0 Installing missing packages[^'$'\n'']*$'

offer_all_but libfast-float-dev libdivide-dev
output=$(timeout 60 make -C "$root" run BUILD="$scratch/build" ARGS='--port 0' 2>&1)
check_equal "make run stops where apt lacks some" $? 2
check_contains "it names just those, the releases that work and the image" "$output" \
    $'apt has no package of these names: libfast-float-dev libdivide-dev\n' 'Debian 12 and 13' 'docker build -t tensord .'
check "it builds nothing" test ! -e build

rm -rf repository/Packages var/lib/apt/lists/* var/cache/apt/*.bin
output=$("$installer" build 2>&1)
check_contains "a source that is out of reach is named as a cause" "$? $output" '1 Installing' 'could not read all of its sources'

finish
