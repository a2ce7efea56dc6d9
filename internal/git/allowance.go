package git

import "github.com/skillpm/skillpm/internal/diag"

const (
	maxObjects     = 1_000_000
	freeInflation  = 512 << 20
	inflationRatio = 32
	stepCost       = 256 // of an object, or an instruction in a delta, however small
)

// An allowance bounds the memory, disk and time that one download may take, by
// what it cost to send. Sizes are charged as declared, before any is inflated.
type allowance struct {
	received func() int64
	spent    int64
	objects  int
}

func errTooManyObjects() error {
	return diag.New(diag.Limit, "the download is over the limit of 1,000,000 objects")
}

func (a *allowance) chargeObject(size int64) error {
	if a.objects++; a.objects > maxObjects {
		return errTooManyObjects()
	}
	return a.charge(size)
}

func (a *allowance) charge(size int64) error {
	if left := freeInflation + inflationRatio*a.received() - a.spent; size < 0 || size > left-stepCost {
		return diag.New(diag.Limit, "the download inflates past the limit of 512 MiB plus 32 times its size")
	}
	a.spent += size + stepCost
	return nil
}
