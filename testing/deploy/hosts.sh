# shellcheck shell=bash
# What the cases of run are written in: hosts made of network namespaces, and the JVMs on them.
CLIENT=192.0.2.2 SERVER=198.51.100.2 SERVICE=203.0.113.10

fail() { echo "$*"; exit 1; }

# The case says nothing about this kind.
SKIPPED=77
skip() { exit $SKIPPED; }

# HOST SCRIPT
on() { ip netns exec "$1" bash -ec "$2" || fail "the set-up failed: $2"; }

hosts() {
  local host
  for host; do ip netns add "$host" && on "$host" 'ip link set lo up; sysctl -qw net.ipv6.conf.default.accept_dad=0'; done
}

# HOST ADDRESS GATEWAY ADDRESS [MTU]: links a host to its gateway. Each end is named to-HOST, after the other.
wire() {
  ip -n "$1" link add "to-$3" mtu "${5:-1500}" type veth peer name "to-$1" mtu "${5:-1500}" netns "$3"
  on "$3" "ip addr add $4/24 dev to-$1; ip link set to-$1 up; sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1"
  on "$1" "ip addr add $2/24 dev to-$3; ip link set to-$3 up; ip route add default via $4"
  # Linux takes up to a second to notice the carrier.
  on "$1" "timeout 10 sh -c 'until ip link show to-$3 | grep -q \"state UP\"; do sleep 0.05; done'"
}

# [MTU]: client - router - server.
routed() {
  hosts client router server
  wire client $CLIENT router 192.0.2.1 "$@"
  wire server $SERVER router 198.51.100.1 "$@"
}

ipv6() {
  on router 'ip addr add 2001:db8:1::1/64 dev to-client; ip addr add 2001:db8:2::1/64 dev to-server'
  on client 'ip addr add 2001:db8:1::2/64 dev to-router; ip route add default via 2001:db8:1::1'
  on server 'ip addr add 2001:db8:2::2/64 dev to-router; ip route add default via 2001:db8:2::1'
}

# HOST TYPE HOOK RULE...
rules() {
  local host=$1 type=$2 hook=$3 rule
  on "$host" "nft 'add table inet t; add chain inet t $hook { type $type hook $hook priority 0; }'"
  for rule in "${@:4}"; do on "$host" "nft 'add rule inet t $hook $rule'"; done
}

# TARGET: port 9000 of the service address leads there.
publish() { rules router nat prerouting "ip daddr $SERVICE meta l4proto { tcp, udp } th dport 9000 dnat ip to $1"; }

declare -A pid to from

# NAME HOST: starts a Probe of this KIND, as the user in AS if that is set.
jvm() {
  local in out
  mkfifo "$1.in" "$1.out"
  ip netns exec "$2" setpriv --reuid "${AS:-root}" java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
    io.jrxe.examples.Probe "$KIND" <"$1.in" >"$1.out" &
  pid[$1]=$!
  exec {in}>"$1.in" {out}<"$1.out"
  to[$1]=$in from[$1]=$out
}

crash() { kill -9 "${pid[$1]}" && wait "${pid[$1]}" 2>/dev/null; }

# NAME WORD...: gives a Probe a command. Its answer is in verdict, ms and rest after hear.
tell() { echo "${*:2}" >&"${to[$1]}"; }
hear() { read -r -t 60 -u "${from[$1]}" verdict ms rest || fail "$1: no answer"; }

must() {
  tell "$@" && hear "$1"
  [[ $verdict == ok ]] || fail "$*: failed after $ms ms: $rest"
}

# CAUSE NAME WORD...: a Probe gives up after 10 s, so a cause that is named was found sooner. TCP has other words.
must_fail() {
  tell "${@:2}" && hear "$2"
  [[ $verdict == failed && ($rest == *"$1"* || $KIND == tcp) ]] || fail "${*:2}: $verdict after $ms ms, and not with '$1': $rest"
  echo -n "${3} failed after $ms ms; "
}

# NAME HOST ADDRESS PORT
serve() { jvm "$1" "$2" && must "$1" listen "${@:3}"; }
dial() { jvm "$1" "$2" && use "$1" "${@:3}"; }

# NAME ADDRESS PORT [FROM]
use() { must "$1" connect "${@:2}" && must "$1" echo 100 && must "$1" echo 500000; }

now_ms() { echo $((${EPOCHREALTIME/[.,]/} / 1000)); }
