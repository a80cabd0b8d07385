#!/bin/sh
# hostspread: mounts volumes. cloud-init runs this at each boot, and udev when a disk comes or grows.
VOLUMES='@VOLUMES@'
SELF=/usr/local/sbin/hostspread-mount
export PATH=$PATH:/usr/sbin:/sbin

say() { echo "hostspread-mount: $path: $*" | tee /dev/kmsg >&2; }

find_disk() {
    # virtio shows only the first 20 characters of the id.
    for disk in /dev/disk/by-id/*"$(printf %.20s "$id")"*; do
        case $disk in *-part[0-9]*) continue ;; esac
        [ -b "$disk" ] && return
    done
    return 1
}

is_zero() { cmp -s -i "$(($1 << 20)):0" -n "$(($2 << 20))" "$disk" /dev/zero; }

is_blank() {
    # Data need not have a signature. Read the first 16 GiB, and both ends of each GiB after them.
    mib=$(($(blockdev --getsize64 "$disk") >> 20))
    [ "$mib" -gt 0 ] && is_zero 0 $((mib < 16384 ? mib : 16384)) || return
    for at in $(seq 16384 1024 $((mib - 1024))); do
        is_zero "$at" 1 && is_zero $((at + 1023)) 1 || return
    done
}

probe() { blkid -p -o value -s "$1" "$disk"; }

source_of() { findmnt -n -o SOURCE -M "$path" | tail -n 1; }

uncover() { [ "$(source_of)" != hostspread-missing ] || umount -l "$path"; }

cover() {
    # Writes must fail, and not fill the root disk.
    [ -n "$(source_of)" ] || mount -t tmpfs -o ro,mode=755 hostspread-missing "$path"
    say "$1. Nothing can be written here until volume $id is mounted."
    status=1
}

mount_volume() {
    mkdir -p "$path" && path=$(realpath "$path") || { status=1; return; }
    [ -n "$(source_of)" ] || chattr +i "$path"
    until find_disk; do
        [ "$patience" -gt 0 ] || { cover "the disk is not attached"; return; }
        patience=$((patience - 1))
        sleep 1
    done
    udevadm settle -t 10
    if [ -n "$(probe PTTYPE)" ] && [ -b "$disk-part1" ] && [ ! -b "$disk-part2" ]; then
        disk=$disk-part1
    elif [ -z "$(probe TYPE)" ] && is_blank; then
        uncover
        # The new file system starts with the owner and the files that the image has here.
        owner=$(stat -c %u:%g "$path") mode=$(stat -c %a "$path")
        mkfs.ext4 -q -E "root_owner=$owner" -d "$path" "$disk" || { cover "formatting failed"; return; }
    fi
    [ "$(probe USAGE)" = filesystem ] || { cover "the disk is not blank, and has no file system"; return; }
    type=$(probe TYPE)
    if ! findmnt -S "$(realpath "$disk")" -M "$path" >/dev/null; then
        uncover
        [ -z "$(source_of)" ] || { cover "another disk is mounted here"; return; }
        mount -t "$type" "$disk" "$path" || { cover "mounting failed"; return; }
        say "mounted"
    fi
    [ -z "$mode" ] || chmod "$mode" "$path"
    line="$disk $path $type nofail,x-systemd.device-timeout=90,x-systemd.before=local-fs.target 0 2"
    if ! grep -qxF "$line" /etc/fstab; then
        { awk -v path="$path" '$2 != path' /etc/fstab; echo "$line"; } >/etc/fstab.hostspread &&
            sync /etc/fstab.hostspread && mv /etc/fstab.hostspread /etc/fstab
    fi
    case $disk in *-part1) growpart "$(realpath "${disk%-part1}")" 1 ;; esac
    case $type in
        ext[34]) resize2fs "$disk" ;;
        xfs) xfs_growfs "$path" ;;
        btrfs) btrfs filesystem resize max "$path" ;;
    esac >/dev/null
}

exec 9>/run/hostspread-mount.lock
flock 9
patience=0 status=0
if [ "$0" != $SELF ]; then
    patience=${HOSTSPREAD_MOUNT_SECONDS:-300}
    install -D -m 755 "$0" $SELF
    mkdir -p /etc/udev/rules.d
    for event in 'ACTION=="add"' 'ENV{RESIZE}=="1"'; do
        echo "$event, KERNEL==\"[sv]d*\", ENV{DEVTYPE}==\"disk\", RUN+=\"$(command -v systemd-run) --no-block $SELF\""
    done >/etc/udev/rules.d/99-hostspread-mount.rules
    udevadm control --reload
fi
for volume in $VOLUMES; do
    id=${volume%%:*} path=${volume#*:} mode=
    mount_volume
done
exit $status
