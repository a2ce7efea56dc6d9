package resolve

import "slices"

// maxClashes bounds what a Conflict remembers. The first are the ones that
// stopped the most preferred versions.
const maxClashes = 16

// A Conflict is the error for requirements that no choice meets.
type Conflict[R any, C comparable] struct {
	Clashes []Clash[R, C] // at least one
}

func (c *Conflict[R, C]) Error() string {
	return "no version of " + c.Clashes[0].Name + " meets every requirement"
}

// A Clash is one dead end of the search.
type Clash[R any, C comparable] struct {
	Name   string
	Chains []Chain[R, C] // every requirement that was on Name
	Cause  error         // from the Provider, if it gave one
}

// A Chain is a requirement, and how the roots came to it.
type Chain[R any, C comparable] struct {
	Via []C // from a root down to the skill that has the requirement; empty for a root's own
	Req R
}

func (s *solver[R, C]) clash(name string, incoming []edge[R], cause error) Clash[R, C] {
	clash := Clash[R, C]{Name: name, Cause: cause}
	for _, e := range incoming {
		chain := Chain[R, C]{Req: e.Req}
		// A name's first edge is older than the name's own, so cycles end.
		for from := e.from; from != ""; from = s.incoming[from][0].from {
			chain.Via = append(chain.Via, s.chosen[from])
		}
		slices.Reverse(chain.Via)
		clash.Chains = append(clash.Chains, chain)
	}
	return clash
}
