//! Which addresses are on the public internet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Whether anyone on the internet could reach `address`, by IANA's special-purpose registries.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_reserved = matches!(
        address.octets(),
        [0, ..]                 // "this network"
        | [100, 64..128, ..]    // carriers' shared space
        | [192, 0, 0, _]        // protocol assignments
        | [198, 18..20, ..]     // benchmarking
        | [224..=255, ..] // multicast, reserved, broadcast
    );
    !(is_reserved
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let build_embedded =
        |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // NAT64 and 6to4 route to the IPv4 address that they embed.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(build_embedded(high, low))
        }
        // Protocol assignments, Teredo among them, and documentation.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, 0..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

/// The address that a URL's host denotes without a DNS lookup.
pub fn parse_literal_host(host: &str) -> Option<IpAddr> {
    let host = host.trim_matches(['[', ']', '.']).to_ascii_lowercase();
    let is_localhost = host == "localhost" || host.ends_with(".localhost");
    if is_localhost { Some(Ipv4Addr::LOCALHOST.into()) } else { host.parse().ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classify_hosts(hosts: &str) -> impl Iterator<Item = (&str, bool)> {
        hosts.split_whitespace().map(|host| (host, is_public(parse_literal_host(host).unwrap())))
    }

    #[test]
    fn special_ranges_are_not_public() {
        let hosts = "0.0.0.0 10.1.2.3 100.64.0.1 100.127.255.255 127.0.0.1 169.254.1.1 172.16.0.1 172.31.255.255
            192.0.0.8 192.0.2.1 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 LocalHost. a.localhost
            [::] [::1] [fe80::1] [fd00::1] [ff02::1] [2001:db8::1] [2001::1] [::10.0.0.1]
            [::ffff:10.0.0.1] [64:ff9b::10.0.0.1] [2002:a00:1::]";
        classify_hosts(hosts).for_each(|(host, is_public)| assert!(!is_public, "{host}"));
    }

    #[test]
    fn addresses_adjacent_to_reserved_ranges_are_public() {
        let hosts =
            "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 198.20.0.0
            223.255.255.255 [2600::1] [2001:200::1] [::ffff:11.0.0.1] [64:ff9b::11.0.0.1]";
        classify_hosts(hosts).for_each(|(host, is_public)| assert!(is_public, "{host}"));
    }
}
