#!/usr/bin/env bash
# Debian's packages enable and start their services as they install. While scripts/setup.sh runs apt, they find this
# script instead of the programs that do so, through the links in scripts/no-services.
# Unlike policy-rc.d, this also stops enabling, and changes nothing that would have to be put back.
set -euo pipefail

program=${0##*/}
arguments=()
for argument; do
    case $program:$argument in
    # These record a new service as disabled, so that upgrades leave it so. They do not change an existing one.
    deb-systemd-helper:enable) argument=update-state ;;
    update-rc.d:defaults) argument=defaults-disabled ;;
    systemctl:enable | systemctl:preset* | systemctl:*start | systemctl:stop | systemctl:reload) exit 0 ;;
    # A PostgreSQL service that the machine already had would start a new cluster at boot.
    pg_createcluster:* | invoke-rc.d:* | deb-systemd-invoke:*) exit 0 ;;
    esac
    arguments+=("$argument")
done
exec "$(PATH=/usr/sbin:/usr/bin:/sbin:/bin command -v "$program")" "${arguments[@]}"
