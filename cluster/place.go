package cluster

import (
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"syscall"

	"lemon/messages"
)

// place is where a node listens and is reached.
type place struct {
	Listen    string `json:"listen,omitempty"`
	Advertise string `json:"advertise,omitempty"`
	// Auto marks an address that the node chose, and may choose again.
	Auto bool `json:"auto,omitempty"`
}

// next returns the place after a start.
func (p place) next(start Start, joining bool) (place, error) {
	switch {
	case start.Address == "off" && joining:
		return p, messages.Errorf(messages.CodeUsage, "a node cannot join with --cluster off; leave the flag out")
	case start.Address == "off":
		return place{}, nil
	case start.Address != "":
		p = place{Listen: start.Address}
	case joining && p.Listen == "":
		p.Auto = true
	}
	if start.Advertise != "" {
		if p.Advertise = start.Advertise; p.Listen == "" && !p.Auto {
			return p, messages.Errorf(messages.CodeUsage, "--advertise needs --cluster, the address to listen on")
		}
	}
	return p, nil
}

func checkAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	number, _ := strconv.Atoi(port)
	odd := strings.ContainsFunc(host, func(c rune) bool { return c <= ' ' || c > '~' })
	if err != nil || host == "" || len(host) > 253 || odd || number < 1 || number > 65535 || net.ParseIP(host).IsUnspecified() {
		return messages.Errorf(messages.CodeUsage, "other machines cannot reach %.80q; give a host and a port, such as 192.168.1.20:7946", address)
	}
	return nil
}

// openPort listens at p, and returns it as it should be remembered. towards is
// the authority's last address, if it has one.
func openPort(p place, towards string) (*port, place, error) {
	listen := p.Listen
	if p.Auto {
		listen = autoListen(p.Listen, towards)
	}
	opened, err := listenBoth(listen)
	if host, _, _ := net.SplitHostPort(listen); p.Auto && err != nil && p.Advertise == "" {
		opened, err = listenBoth(net.JoinHostPort(host, "0"))
	}
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, p, messages.Errorf(messages.CodeAddressInUse, "%s is taken by another program; stop that, or choose another port with --cluster", listen)
	} else if err != nil {
		return nil, p, messages.Errorf(messages.CodeUsage,
			"cannot listen on %q (%v); give --cluster an address of this machine and a port, such as 0.0.0.0:7946", listen, rootCause(err))
	}
	host, _, _ := net.SplitHostPort(listen)
	p.Listen = net.JoinHostPort(host, opened.number())
	advertised, err := p.advertised(towards)
	if err != nil {
		_ = opened.close()
		return nil, p, err
	}
	opened.advertised.Store(&advertised)
	return opened, p, nil
}

// autoListen keeps to loopback if the authority is there. Otherwise it takes
// every interface, as a laptop's address changes, and the authority's port, as
// that is the one that firewalls were opened for.
func autoListen(last, towards string) string {
	host, port, _ := net.SplitHostPort(towards)
	if _, remembered, err := net.SplitHostPort(last); err == nil {
		port = remembered
	} else if isLoopback(towards) {
		port = "0"
	}
	if ip, _ := routeTo(net.JoinHostPort(host, "1")); ip.IsLoopback() {
		return net.JoinHostPort(ip.String(), port)
	}
	return ":" + port
}

// advertised returns the address at which others reach a node that listens at p.
func (p place) advertised(towards string) (string, error) {
	host, port, _ := net.SplitHostPort(p.Listen)
	if p.Advertise != "" {
		address := p.Advertise
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), port)
		}
		return address, checkAddress(address)
	}
	if host != "" && !net.ParseIP(host).IsUnspecified() {
		return p.Listen, nil
	}
	if ip, err := routeTo(towards); err == nil {
		return net.JoinHostPort(ip.String(), port), nil
	}
	own := ownAddresses()
	switch {
	case len(own) == 1 || len(own) > 1 && towards != "":
		return net.JoinHostPort(own[0], port), nil
	case towards != "":
		// With no network the node still starts, and looks again as it runs.
		return net.JoinHostPort("127.0.0.1", port), nil
	}
	return "", messages.Errorf(messages.CodeUsage,
		"cannot tell at which address other machines reach this one, which has [%s]; name it with --advertise", strings.Join(own, ", "))
}

// routeTo returns this machine's address on the way to another. It sends nothing.
func routeTo(address string) (netip.Addr, error) {
	conn, err := net.DialTimeout("udp", address, dialTimeout)
	if err != nil {
		return netip.Addr{}, err
	}
	defer conn.Close()
	return conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), nil
}

func isLoopback(address string) bool {
	ip, _ := routeTo(address)
	return ip.IsLoopback()
}

func ownAddresses() (own []string) {
	all, _ := net.InterfaceAddrs()
	for _, address := range all {
		if network, isIP := address.(*net.IPNet); isIP && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			own = append(own, network.IP.String())
		}
	}
	return own
}

// rootCause strips the operation and the address, which messages give themselves.
func rootCause(err error) error {
	if failed, isNet := errors.AsType[*net.OpError](err); isNet {
		err = failed.Err
	}
	if errno, isErrno := errors.AsType[syscall.Errno](err); isErrno {
		return errno
	}
	return err
}
