#!/usr/bin/env bash
# Runs some of the kernel tests on an emulated Skylake-X, for machines that lack AVX-512. QEMU lacks it
# too. Bochs is over a hundred times slower than the machine, so it gets few tests and boots once.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh

# Each line is a test program and its arguments. Bochs 2.7 misrounds some f64 fused multiply-adds, so
# those are left to real CPUs.
tests=(
  "orders the_expected_backends_run cases:: terms::"
  "orders --exact default_f32 default_fused default_f64 default_f16 default_bf16 pairwise max_propagate"
  "orders --exact a_long_input_has_the_same_bits_at_every_offset compensated"
  "law --exact shapes::fused shapes::cascade shapes::each_result_has_its_own_captures"
  "exact known_answers padding_is_no_term ties_go_to_even"
  "guard_pages"
)

install_debian_packages bochs bochsbios bochs-term vgabios isolinux syslinux-common xorriso cpio
guest=$(debian_files bochs-guest busybox-static "$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/ *Depends: //p')")

work=$PWD/target/bochs
rm -rf "$work"
mkdir -p "$work"/{disc,root/proc}
cp "$guest/bin/busybox" "$work/root"
{
  echo '#!/busybox sh'
  echo '/busybox mount -t proc proc /proc'
  echo 'export EXPECT_BACKENDS=scalar,avx2,avx512'
  printf '/%s &&\n' "${tests[@]}"
  echo 'echo All tests passed on AVX-512'
  echo '/busybox sleep 1; /busybox poweroff -f'
} > "$work/root/init"
chmod +x "$work/root/init"
for name in $(printf '%s\n' "${tests[@]%% *}" | uniq); do
  program=$(cargo test --release -p reduce --test "$name" --no-run 2>&1 | sed -n 's/ *Executable .*(\(.*\))/\1/p')
  cp "$program" "$work/root/$name"
  ldd "$program" | grep -o '/[^ ]*' | xargs cp --dereference --parents --target-directory "$work/root"
done

cd "$work"
(cd root && find . | cpio --quiet --create --format newc) > disc/initrd
cp "$guest"/boot/vmlinuz-* disc/linux
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc
# Linux distrusts the save area that Bochs reports, and would turn AVX-512 off without `clearcpuid`.
cat > disc/isolinux.cfg <<'CONFIG'
default linux initrd=initrd console=ttyS0,115200 quiet clearcpuid=xsaves,xsavec,pku,fsrm mitigations=off cryptomgr.notests
CONFIG
xorriso -as mkisofs -quiet -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table -o disc.iso disc
cat > bochsrc <<'CONFIG'
cpu: model=corei7_skylake_x, ips=100000000, reset_on_triple_fault=0
megs: 256
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console
display_library: term
sound: driver=dummy
panic: action=fatal
CONFIG
# Debian's build starts in its debugger, and ends with an error when the guest powers off.
TERM=vt100 timeout 900 bochs -q -f bochsrc -rc <(echo continue) < /dev/null &> log || true
cat console
grep -q 'All tests passed on AVX-512' console
