package resolve

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
)

// The solver chooses one version of each skill so that every requirement holds.
// It does no I/O, and knows versions only through a Provider.
//
// The search is depth first and complete. It decides names in the order in
// which they are first required, and tries candidates in the Provider's order.
// From a dead end it jumps back to the latest decision that contributed, so
// skills that have no part in a conflict add nothing to its cost.

// A Provider describes requirements R and candidates C. Two candidates are
// equal if they are the same version. An error from a Provider ends the search,
// unless it is a DeadEnd.
type Provider[R any, C comparable] interface {
	// Candidates yields the versions of name that req leads to, best first.
	Candidates(ctx context.Context, name string, req R) iter.Seq2[C, error]
	// Allows reports whether candidate meets req.
	Allows(ctx context.Context, req R, candidate C) (bool, error)
	// Requires lists what candidate needs.
	Requires(ctx context.Context, candidate C) ([]Need[R], error)
}

// A Need is a requirement on a name.
type Need[R any] struct {
	Name string
	Req  R
}

// A DeadEnd is a reason that one choice fails, where another might not.
type DeadEnd struct{ Err error }

func (d DeadEnd) Error() string { return d.Err.Error() }
func (d DeadEnd) Unwrap() error { return d.Err }

// Solve returns a candidate for each of roots and all that they need in turn,
// or a *Conflict if there is no such choice.
func Solve[R any, C comparable](ctx context.Context, p Provider[R, C], roots []Need[R]) (map[string]C, error) {
	s := &solver[R, C]{provider: p, chosen: map[string]C{}, incoming: map[string][]edge[R]{}, leads: map[string][]R{}}
	s.push("", roots)
	failure, err := s.solve(ctx, 0)
	switch {
	case err != nil:
		return nil, err
	case failure != nil:
		return nil, &Conflict[R, C]{failure.clashes}
	}
	return s.chosen, nil
}

// An edge is a need and the skill that has it. from is "" for a root.
type edge[R any] struct {
	from string
	Need[R]
}

type solver[R any, C comparable] struct {
	provider Provider[R, C]
	chosen   map[string]C
	edges    []edge[R] // in order of discovery
	incoming map[string][]edge[R]

	// leads holds the requirements whose candidates are tried for a name. It
	// starts with those known when the name was decided. A later requirement that
	// rejects the choice is added, because it may lead to other versions.
	leads map[string][]R
}

// A failure says which decisions, if changed, could avoid a dead end.
type failure[R any, C comparable] struct {
	culprits map[string]bool
	clashes  []Clash[R, C]
}

func (f *failure[R, C]) note(clashes ...Clash[R, C]) {
	f.clashes = append(f.clashes, clashes[:min(len(clashes), maxClashes-len(f.clashes))]...)
}

func (s *solver[R, C]) push(from string, needs []Need[R]) {
	for _, need := range needs {
		s.edges = append(s.edges, edge[R]{from, need})
		s.incoming[need.Name] = append(s.incoming[need.Name], edge[R]{from, need})
	}
}

func (s *solver[R, C]) pop(needs []Need[R]) {
	s.edges = s.edges[:len(s.edges)-len(needs)]
	for _, need := range needs {
		s.incoming[need.Name] = s.incoming[need.Name][:len(s.incoming[need.Name])-1]
	}
}

// solve decides every name from s.edges[next] on. It returns nil on success.
func (s *solver[R, C]) solve(ctx context.Context, next int) (*failure[R, C], error) {
	for ; next < len(s.edges); next++ {
		if _, decided := s.chosen[s.edges[next].Name]; !decided {
			return s.decide(ctx, s.edges[next].Name, next)
		}
	}
	return nil, nil
}

func (s *solver[R, C]) decide(ctx context.Context, name string, next int) (*failure[R, C], error) {
	incoming := slices.Clone(s.incoming[name])
	all := &failure[R, C]{culprits: map[string]bool{}}
	for _, e := range incoming {
		all.culprits[e.from] = true
	}
	var deadEnd error
	for candidate, err := range s.candidates(ctx, name, incoming) {
		if dead, ok := errors.AsType[DeadEnd](err); ok {
			deadEnd = dead.Err
			continue
		} else if err != nil {
			return nil, err
		}
		f, err := s.try(ctx, name, candidate, next)
		if f == nil || !f.culprits[name] {
			return f, err
		}
		maps.Copy(all.culprits, f.culprits)
		all.note(f.clashes...)
	}
	if len(all.clashes) == 0 {
		all.note(s.clash(name, incoming, deadEnd))
	}
	delete(all.culprits, name)
	return all, nil
}

// candidates yields, once each, the candidates that all of incoming allow.
func (s *solver[R, C]) candidates(ctx context.Context, name string, incoming []edge[R]) iter.Seq2[C, error] {
	return func(yield func(C, error) bool) {
		seen := map[C]bool{}
		s.leads[name] = nil
		for _, e := range incoming {
			s.leads[name] = append(s.leads[name], e.Req)
		}
		for i := 0; i < len(s.leads[name]); i++ {
			for candidate, err := range s.provider.Candidates(ctx, name, s.leads[name][i]) {
				allowed := err == nil && !seen[candidate]
				seen[candidate] = true
				for j := 0; allowed && j < len(incoming); j++ {
					allowed, err = s.provider.Allows(ctx, incoming[j].Req, candidate)
				}
				if (allowed || err != nil) && !yield(candidate, err) {
					return
				}
			}
		}
	}
}

// try chooses candidate and solves the rest. If that fails, it undoes the
// choice.
func (s *solver[R, C]) try(ctx context.Context, name string, candidate C, next int) (*failure[R, C], error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	needs, err := s.provider.Requires(ctx, candidate)
	if dead, ok := errors.AsType[DeadEnd](err); ok {
		return &failure[R, C]{map[string]bool{name: true}, []Clash[R, C]{s.clash(name, s.incoming[name], dead.Err)}}, nil
	} else if err != nil {
		return nil, err
	}
	s.chosen[name] = candidate
	s.push(name, needs)
	f, err := s.checkDecided(ctx, name, needs)
	if f == nil && err == nil {
		f, err = s.solve(ctx, next)
	}
	if f != nil {
		s.pop(needs)
		delete(s.chosen, name)
	}
	return f, err
}

// checkDecided tests needs against the names that are decided already.
func (s *solver[R, C]) checkDecided(ctx context.Context, from string, needs []Need[R]) (*failure[R, C], error) {
	for _, need := range needs {
		candidate, decided := s.chosen[need.Name]
		if !decided {
			continue
		}
		if allowed, err := s.provider.Allows(ctx, need.Req, candidate); err != nil {
			return nil, err
		} else if !allowed {
			s.leads[need.Name] = append(s.leads[need.Name], need.Req)
			culprits := map[string]bool{from: true, need.Name: true}
			return &failure[R, C]{culprits, []Clash[R, C]{s.clash(need.Name, s.incoming[need.Name], nil)}}, nil
		}
	}
	return nil, nil
}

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

// A Chain is a requirement, and the path of skills that leads to it.
type Chain[R any, C comparable] struct {
	Via []C // from a root down to the skill that has the requirement; empty for a root's own
	Req R
}

func (s *solver[R, C]) clash(name string, incoming []edge[R], cause error) Clash[R, C] {
	clash := Clash[R, C]{Name: name, Cause: cause}
	for _, e := range incoming {
		chain := Chain[R, C]{Req: e.Req}
		// A name's first incoming edge was added before its outgoing edges, so this
		// ends even in a cycle.
		for from := e.from; from != ""; from = s.incoming[from][0].from {
			chain.Via = append(chain.Via, s.chosen[from])
		}
		slices.Reverse(chain.Via)
		clash.Chains = append(clash.Chains, chain)
	}
	return clash
}
