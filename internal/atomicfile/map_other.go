//go:build !unix

package atomicfile

import (
	"errors"
	"os"
)

// mapFile fails, because Windows could not replace a file that is mapped.
func mapFile(*os.File, int) ([]byte, error) { return nil, errors.ErrUnsupported }
