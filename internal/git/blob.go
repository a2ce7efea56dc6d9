package git

import (
	"encoding/hex"
	"fmt"
)

// BlobIDs returns the ids of the blob that holds data: in a SHA-1 repository,
// and then in a SHA-256 one.
func BlobIDs(data []byte) []ID { return []ID{blobID(data, sha1Digits), blobID(data, sha256Digits)} }

// IsBlob reports whether id names the blob that holds data.
func (id ID) IsBlob(data []byte) bool { return id == blobID(data, len(id)) }

func blobID(data []byte, digits int) ID {
	sum := newHash(digits)
	fmt.Fprintf(sum, "blob %d\x00", len(data))
	sum.Write(data)
	return ID(hex.EncodeToString(sum.Sum(nil)))
}
