package git

import "github.com/skillpm/skillpm/internal/diag"

const (
	maxObjects     = 1_000_000
	freeInflation  = 512 << 20
	inflationRatio = 32
	stepCost       = 256 // of an object, or an instruction in a delta, however small
)

// unpackLimits bounds the memory, disk and time that one download may use, in
// proportion to its size. Each object's declared size is counted before it is
// inflated.
type unpackLimits struct {
	received func() int64
	spent    int64
	objects  int
}

func errTooManyObjects() error {
	return diag.New(diag.Limit, "the download is over the limit of 1,000,000 objects")
}

func (a *unpackLimits) chargeObject(size int64) error {
	if a.objects++; a.objects > maxObjects {
		return errTooManyObjects()
	}
	return a.charge(size)
}

func (a *unpackLimits) charge(size int64) error {
	if left := freeInflation + inflationRatio*a.received() - a.spent; size < 0 || size > left-stepCost {
		return diag.New(diag.Limit, "the download inflates past the limit of 512 MiB plus 32 times its size")
	}
	a.spent += size + stepCost
	return nil
}
