package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
)

// A proof records that a claim was checked on this
// machine. It is an empty file, named by the claim's hash.
const proofDir = "proofs-v1"

func (c *Cache) proofPath(claim []byte) string {
	sum := sha256.Sum256(claim)
	return filepath.Join(c.Dir, proofDir, hex.EncodeToString(sum[:]))
}

// HasProof reports whether AddProof was called with claim.
func (c *Cache) HasProof(claim []byte) bool {
	_, err := os.Stat(c.proofPath(claim))
	return c.Dir != "" && err == nil
}

// AddProof records claim. If that fails, the claim is just checked again next time.
func (c *Cache) AddProof(claim []byte) {
	if c.Dir != "" && os.MkdirAll(filepath.Join(c.Dir, proofDir), 0o700) == nil {
		_ = os.WriteFile(c.proofPath(claim), nil, 0o600)
	}
}
