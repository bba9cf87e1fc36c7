package settings

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rundesk/rundesk/internal/declared/compile"
)

// CheckAddr refuses text that is not an address to listen on.
func CheckAddr(addr string) error {
	_, port, err := net.SplitHostPort(addr)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return unless(err == nil, errors.New("must be a host and a port, such as 127.0.0.1:8080"))
}

// CheckBaseURL refuses text that is neither empty nor an address that links can begin with.
func CheckBaseURL(address string) error {
	base, err := url.Parse(address)
	valid := err == nil && (base.Scheme == "https" || base.Scheme == "http") && base.Host != "" && base.User == nil && base.RawQuery+base.Fragment == ""
	return unless(address == "" || valid, errors.New("must be an address such as https://admin.example.com"))
}

// CheckFolder passes a path with nothing at it, since a folder is made when first needed.
func CheckFolder(path string) error {
	info, err := os.Stat(path)
	isFile := err == nil && !info.IsDir() || errors.Is(err, syscall.ENOTDIR)
	return unless(!isFile, errors.New("must be a folder, and a file is in its way"))
}

// SplitList splits a list with commas or spaces.
func SplitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// CheckQueues refuses a list with a name that cannot be a queue's.
func CheckQueues(list string) error {
	for _, queue := range SplitList(list) {
		if !compile.ValidQueue(queue) {
			return errors.New("each name " + compile.QueueRule)
		}
	}
	return nil
}

// OneOf returns a check that takes one of the values, or none.
func OneOf(values ...string) func(string) error {
	return func(value string) error {
		return unless(value == "" || slices.Contains(values, value), errors.New("must be one of "+strings.Join(values, ", ")))
	}
}

var prefixPattern = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)

// CheckPrefix refuses text that is not a path to mount the pages at.
func CheckPrefix(prefix string) error {
	return unless(prefixPattern.MatchString(prefix), errors.New("must be a path such as /back-office, with no slash at its end"))
}

// ParseProxies reads a list of addresses and networks.
func ParseProxies(list string) (networks []netip.Prefix, err error) {
	for _, entry := range SplitList(list) {
		network, err := netip.ParsePrefix(entry)
		if address, addressErr := netip.ParseAddr(entry); addressErr == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, errors.New("must list addresses or networks, such as 127.0.0.1,10.0.0.0/8")
		}
		networks = append(networks, network)
	}
	return networks, nil
}
