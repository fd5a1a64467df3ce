# Sourced by the labs that run in namespaces of their own: network, host name, mounts and process ids.
# Such a lab sets NAME, defines install_packages, write_files, start_daemons and stop_daemons, and calls `main "$@"`.
[[ $# == 2 && $1 =~ ^(up|down|boot)$ ]] || { echo "usage: $0 up|down DIR" >&2; exit 2; }
DIR=$(realpath -m "$2") NODE=node01.example.org
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
source "$(dirname "$0")/packages.sh"

running() { grep -qszxF "$DIR" "/proc/$(cat "$DIR/pid" 2>/dev/null || echo 0)/cmdline"; }
settled() { [[ -e $DIR/ready ]] || { [[ -s $DIR/pid ]] && ! running; }; }
await() { for _ in {1..300}; do "$@" &>/dev/null && return; sleep .2; done; echo "timed out: $*" >&2; return 1; }

write_commands() {  # DIR/bin/in-NAME USER COMMAND..., and a wrapper for each command named
  mkdir -p "$DIR/bin" && install -dm1777 "$DIR/mail"
  echo "127.0.0.1 $NODE node01 localhost" >"$DIR/hosts"
  cat >"$DIR/bin/in-$NAME" <<END
#!/bin/sh
user=\$1 pid=\$(cat '$DIR/pid' 2>/dev/null); shift
grep -qszxF '$DIR' "/proc/\${pid:-0}/cmdline" || { echo 'the lab is not up' >&2; exit 125; }
exec nsenter -t "\$pid" -n -u -m setpriv --reuid "\$user" --regid "\$user" --init-groups \\
  env -C "\$PWD" HOME="\$(getent passwd "\$user" | cut -d: -f6)" USER="\$user" LOGNAME="\$user" \\
  PATH="/usr/bin:/usr/sbin:\$PATH" "\$@"
END
  for c in "$@"; do
    printf '#!/bin/sh\nexec "%s/bin/in-%s" "${LAB_USER:-root}" /usr/bin/%s "$@"\n' "$DIR" "$NAME" "$c" >"$DIR/bin/$c"
  done
  chmod +x "$DIR"/bin/*
}

boot() {  # process 1 of the namespaces: when it ends, so does everything in them
  read -r pid _ </proc/self/stat && echo "$pid" >"$DIR/pid"
  mount -t proc proc /proc && hostname $NODE && ip link set lo up
  mount --bind "$DIR/hosts" /etc/hosts
  mount --bind "$DIR/mail" /var/mail
  start_daemons
  touch "$DIR/ready"
  while :; do sleep 3600 & wait $!; done
}

main() {
  case $1 in
    boot) boot ;;
    up)
      if ! running; then
        install_packages >&2
        for u in user1 user2; do id $u &>/dev/null || useradd -m -s /bin/bash $u; done
        write_files && rm -f "$DIR"/{pid,ready}
        env -i -C / setsid -f unshare -numpf bash "$(realpath "$0")" boot "$DIR" </dev/null &>"$DIR/boot.log"
      fi
      await settled && [[ -e $DIR/ready ]] || { tail -n 40 "$DIR/boot.log" "$DIR"/log/* >&2; exit 1; }
      printf 'export PATH=%q:"$PATH" LAB_MAIL=%q\n' "$DIR/bin" "$DIR/mail" ;;
    down)
      if running; then
        stop_daemons || true
        pid=$(<"$DIR/pid") && kill -KILL "$pid" && await test ! -e "/proc/$pid"
      fi
      rm -f "$DIR"/{pid,ready} ;;
  esac
}
