package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
)

// A proof records that a claim was checked on this machine. It is an empty file,
// named by the claim's hash.
const proofDir = "proofs-v1"

// ProofDir returns the folder of the proofs, or "" if they are not kept.
func (c *Cache) ProofDir() string {
	if c.Dir == "" || c.NoProofs {
		return ""
	}
	return filepath.Join(c.Dir, proofDir)
}

func (c *Cache) proofPath(claim []byte) string {
	sum := sha256.Sum256(claim)
	return filepath.Join(c.ProofDir(), hex.EncodeToString(sum[:]))
}

// HasProof reports whether AddProof was called with claim.
func (c *Cache) HasProof(claim []byte) bool {
	_, err := os.Stat(c.proofPath(claim))
	return c.ProofDir() != "" && err == nil
}

// AddProof records claim. If that fails, the claim is just checked again next time.
func (c *Cache) AddProof(claim []byte) {
	if dir := c.ProofDir(); dir != "" && os.MkdirAll(dir, 0o700) == nil {
		_ = os.WriteFile(c.proofPath(claim), nil, 0o600)
	}
}
