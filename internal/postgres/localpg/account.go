//go:build unix

package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// account is the system user that the server runs as. PostgreSQL refuses to run as root.
type account struct{ uid, gid int }

// accountFor chooses who runs the cluster at dataPath: this process's user or, for root, the cluster's owner or else an
// unprivileged user.
func accountFor(dataPath string) (account, error) {
	self := account{uid: os.Geteuid(), gid: os.Getegid()}
	owner := self
	if info, err := os.Stat(dataPath); err == nil {
		owner = ownerOf(info)
	}
	switch {
	case self.uid != 0 && owner.uid != self.uid:
		return account{}, fmt.Errorf("%s belongs to uid %d; run as the user who created it, or take it over with: sudo chown -R %d %s",
			dataPath, owner.uid, self.uid, filepath.Dir(dataPath))
	case self.uid != 0:
		return self, nil
	case owner.uid != 0:
		return owner, nil
	default:
		return unprivilegedAccount()
	}
}

func unprivilegedAccount() (account, error) {
	for _, name := range []string{"postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.Atoi(found.Uid)
		gid, gidErr := strconv.Atoi(found.Gid)
		if uidErr == nil && gidErr == nil && uid != 0 {
			return account{uid: uid, gid: gid}, nil
		}
	}
	return account{}, errors.New(`it cannot run as root, and there is no user "postgres" or "nobody" to run it as; add one, run as an ordinary user, or set DATABASE_URL`)
}

func ownerOf(info fs.FileInfo) account {
	stat := info.Sys().(*syscall.Stat_t)
	return account{uid: int(stat.Uid), gid: int(stat.Gid)}
}

func (a account) isSelf() bool { return a.uid == os.Geteuid() }

// credential returns what a child process needs to run as the account, or nil if this process already does.
func (a account) credential() *syscall.Credential {
	if a.isSelf() {
		return nil
	}
	return &syscall.Credential{Uid: uint32(a.uid), Gid: uint32(a.gid)}
}

// takeOwnership hands a tree that belongs to root, such as a new directory or a cluster that root copied, to
// the account.
func (a account) takeOwnership(dir string) error {
	if a.isSelf() {
		return nil
	}
	info, err := os.Stat(dir)
	if err != nil || ownerOf(info).uid != 0 {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	// The top goes last, so that an interrupted change of owner is taken up again.
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return root.Lchown(path, a.uid, a.gid)
	})
	if err != nil {
		return err
	}
	return root.Chown(".", a.uid, a.gid)
}
