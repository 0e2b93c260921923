#!/bin/sh
# Cross-compiles a copy of the package for Arm Linux, and runs tests on it under qemu-user.
# It needs Debian's g++-aarch64-linux-gnu and qemu-user, and fetches an arm64 Python into build/arm.
# Usage, from the root of the checkout: tests/cpu/arm.sh [pytest arguments]
set -eu
arm=$PWD/build/arm

if [ ! -e "$arm/python" ]; then
    mkdir -p "$arm/apt/lists/partial" "$arm/apt/archives/partial"
    touch "$arm/apt/status"
    for command in update "install --yes --download-only --no-install-recommends python3 libpython3-dev libgomp1 libstdc++6"; do
        apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=true \
            -o Dir::State="$arm/apt" -o Dir::State::status="$arm/apt/status" -o Dir::Cache="$arm/apt" $command
    done
    for package in "$arm"/apt/archives/*.deb; do dpkg --extract "$package" "$arm/root"; done

    # A script stands for the interpreter, so that tests can start sys.executable.
    cat > "$arm/starter" <<END
#!/bin/sh
PYTHONHOME='$arm/root/usr' exec qemu-aarch64 -cpu neoverse-n1 -L '$arm/root' -0 '$arm/python' '$arm/root/usr/bin/python3' "\$@"
END
    chmod +x "$arm/starter"
    "${PYTHON:-python}" -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
        > "$arm/requirements.txt"
    "${PYTHON:-python}" -m pip install --quiet --upgrade --target "$arm/packages" --only-binary :all: \
        --python-version "$(readlink "$arm/root/usr/bin/python3" | tr -d a-z)" \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        --requirement "$arm/requirements.txt" hypothesis Pillow pybind11 pytest setuptools
    mv "$arm/starter" "$arm/python"
fi

export PYTHONPATH="$arm/lib:$arm/packages"
rm -rf "$arm/lib"
CXX=aarch64-linux-gnu-g++ CXXFLAGS="-idirafter '$arm/root/usr/include'" \
    "$arm/python" setup.py -q build --build-base "$arm" --build-lib "$arm/lib"
# qemu-user itself aborts when a forked child starts a thread, and the older instruction sets are x86's.
# ONNX Runtime, which judges the quantised graphs, crashes as it loads under qemu.
[ $# -gt 0 ] || set -- tests/cpu tests/tensorflow_import/test_pitfalls.py \
    --ignore tests/cpu/simd/test_quantized_graphs.py -k "not forked_child and not older_instruction"
"$arm/python" -m pytest --quiet "$@"
