package resolve_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/internal/resolve"
	"github.com/skillpm/skillpm/internal/testing/memsource"
	"github.com/skillpm/skillpm/pkg/lockfile"
	"github.com/skillpm/skillpm/pkg/manifest"
)

// publish adds a release for each line "NAME VERSION [REQUIREMENT...]". Each
// skill has a repository of its own, acme/NAME. The version "-" is an untagged revision.
func publish(sources memsource.Sources, lines string) {
	for line := range strings.SplitSeq(lines, ";") {
		if words := strings.Fields(line); len(words) > 0 {
			text := memsource.Document(words[0], line, words[2:]...)
			sources.At(manifest.Location("acme/"+words[0])).Publish(strings.TrimPrefix(words[1], "-"), map[string]string{"SKILL.md": text})
		}
	}
}

// manifestOf returns a manifest with an entry for each of the sources "NAME[@RANGE]".
func manifestOf(t *testing.T, wants string) *manifest.Manifest {
	t.Helper()
	var entries []string
	for want := range strings.FieldsSeq(wants) {
		entries = append(entries, fmt.Sprintf("%q: %q", want[:1], "acme/"+want))
	}
	m, err := manifest.Parse([]byte(`{"skills": {` + strings.Join(entries, ",") + `}}`))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func versionsOf(result *resolve.Result) string {
	var pins []string
	for _, name := range slices.Sorted(maps.Keys(result.Skills)) {
		pins = append(pins, name+" "+result.Skills[name].Version)
	}
	return strings.Join(pins, ", ")
}

func lockOf(t *testing.T, sources memsource.Sources, m *manifest.Manifest) *lockfile.Lock {
	t.Helper()
	result, err := resolve.New(sources.Fetcher(t)).Resolve(t.Context(), m)
	if err != nil {
		t.Fatal(err)
	}
	return result.Lock()
}

func TestResolve(t *testing.T) {
	for _, test := range []struct {
		name      string
		published string
		locked    string // what the manifest wanted when the lock was made
		since     string // what has been published since
		wants     string
		upgrade   string
		versions  string
		failure   diag.Code
	}{
		{name: "takes the highest in range", published: "a 1.0.0; a 1.10.0; a 1.9.0; a 2.0.0", wants: "a@^1", versions: "a 1.10.0"},
		{name: "skips pre-releases", published: "a 1.0.0; a 1.1.0-rc.1", wants: "a@^1", versions: "a 1.0.0"},
		{name: "follows the default revision", published: "a 1.0.0; a -", wants: "a", versions: "a v0.0.0-19700101000002-000000000002"},
		{name: "takes a ref", published: "a 1.0.0; a 2.0.0", wants: "a#v1.0.0", versions: "a 1.0.0"},
		{name: "adds requirements", published: "c 1.0.0; c 2.0.0; b 1.0.0 acme/c@^1; a 1.0.0 acme/b@^1", wants: "a@^1", versions: "a 1.0.0, b 1.0.0, c 1.0.0"},
		{name: "allows a cycle", published: "a 1.0.0 acme/b@^1; b 1.0.0 acme/a@^1", wants: "a@^1", versions: "a 1.0.0, b 1.0.0"},
		{name: "backtracks", published: "c 1.0.0; c 2.0.0; a 1.0.0 acme/c@^1; a 1.1.0 acme/c@^2", wants: "a@^1 c@^1", versions: "a 1.0.0, c 1.0.0"},
		{name: "reports a conflict", published: "c 1.0.0; c 2.0.0; a 1.0.0 acme/c@^2", wants: "a@^1 c@^1", failure: diag.Conflict},
		{name: "reports an empty range", published: "a 1.0.0", wants: "a@^2", failure: diag.NoVersion},
		{name: "reports a missing ref", published: "a 1.0.0", wants: "a#next", failure: diag.RefNotFound},
		{name: "keeps a pin", published: "a 1.0.0", locked: "a@^1", since: "a 1.1.0", wants: "a@^1", versions: "a 1.0.0"},
		{name: "keeps a pin that a new range allows", published: "a 1.0.0", locked: "a@^1", since: "a 1.1.0", wants: "a@>=1", versions: "a 1.0.0"},
		{name: "moves a pin that a new range forbids", published: "a 1.0.0", locked: "a@^1", since: "a 2.0.0", wants: "a@^2", versions: "a 2.0.0"},
		{name: "upgrades only what is asked", published: "a 1.0.0; b 1.0.0", locked: "a@^1 b@^1", since: "a 1.1.0; b 1.1.0", wants: "a@^1 b@^1", upgrade: "b", versions: "a 1.0.0, b 1.1.0"},
		{name: "moves a pin that an upgrade requires", published: "c 1.0.0; a 1.0.0 acme/c@^1", locked: "a@^1", since: "c 1.1.0; a 1.1.0 acme/c@^1.1", wants: "a@^1", upgrade: "a", versions: "a 1.1.0, c 1.1.0"},
		{name: "drops what nothing requires", published: "c 1.0.0; a 1.0.0 acme/c@^1; b 1.0.0", locked: "a@^1 b@^1", wants: "b@^1", versions: "b 1.0.0"},
	} {
		t.Run(test.name, func(t *testing.T) {
			sources := memsource.Sources{}
			publish(sources, test.published)
			lock := lockOf(t, sources, manifestOf(t, test.locked))
			publish(sources, test.since)

			r, m := resolve.New(sources.Fetcher(t), lock), manifestOf(t, test.wants)
			r.Policy[test.upgrade] = resolve.Upgrade
			result, err := r.Resolve(t.Context(), m)
			if test.failure != "" || err != nil {
				if err == nil || diag.CodeOf(err) != test.failure {
					t.Fatalf("got the error %v, want the code %q", err, test.failure)
				}
				return
			}
			if got := versionsOf(result); got != test.versions {
				t.Errorf("got %s, want %s", got, test.versions)
			}
			if reasons := result.Lock().Stale(m); len(reasons) > 0 {
				t.Errorf("the new lock is stale: %v", reasons)
			}
			var pins []lockfile.Pin
			for name, e := range result.Skills {
				pins = append(pins, lockfile.Pin{Name: name, Entry: e})
			}
			if faults := resolve.New(sources.Fetcher(t), result.Lock()).VerifyRemote(t.Context(), m, result.Lock(), pins, resolve.Full); len(faults) > 0 {
				t.Errorf("the source does not confirm the new lock: %v", faults)
			}
		})
	}
}

func TestCurrentLockFetchesNothing(t *testing.T) {
	sources, m := memsource.Sources{}, manifestOf(t, "a@^1")
	publish(sources, "a 1.0.0")
	lock := lockOf(t, sources, m)
	result, err := resolve.New(sources.Fetcher(t), lock).Resolve(t.Context(), m)
	if err != nil {
		t.Fatal(err)
	}
	if n := sources.At("acme/a").Fetches.Load(); n != 1 || !result.Skills["a"].Equal(lock.Skills["a"]) {
		t.Errorf("got %d fetches in all and the entry %+v, want one fetch and the same entry", n, result.Skills["a"])
	}
}

func TestSiblingComesFromTheSameRevision(t *testing.T) {
	sources := memsource.Sources{}
	for _, version := range []string{"1.0.0", "2.0.0"} {
		sources.At("acme/all").Publish(version, map[string]string{
			"a/SKILL.md": memsource.Document("a", version, "b"),
			"b/SKILL.md": memsource.Document("b", version),
		})
	}
	lock := lockOf(t, sources, manifestOf(t, "all@^1"))
	if a, b := lock.Skills["a"], lock.Skills["b"]; b.Version != "1.0.0" || b.Commit != a.Commit || b.Requested != nil {
		t.Errorf("a is %+v, and its sibling is %+v", a, b)
	}
}

func TestAuditTrustsAProofOnlyForTheSameEntry(t *testing.T) {
	sources, m := memsource.Sources{}, manifestOf(t, "a@^1")
	publish(sources, "a 1.0.0")
	old := lockOf(t, sources, m).Skills["a"]
	publish(sources, "a 1.1.0")
	lock, fetcher := lockOf(t, sources, m), sources.Fetcher(t)
	audit := func() resolve.FaultKind {
		pins := []lockfile.Pin{{Name: "a", Entry: lock.Skills["a"]}}
		return resolve.New(fetcher, lock).Audit(t.Context(), m, lock, pins, resolve.Quick)["a"].Kind
	}
	before := sources.At("acme/a").Fetches.Load()
	if first, second := audit(), audit(); first != 0 || second != 0 || sources.At("acme/a").Fetches.Load() != before+1 {
		t.Fatalf("got the faults %v and %v after %d fetches, want none after one", first, second, sources.At("acme/a").Fetches.Load()-before)
	}
	forged := lock.Skills["a"]
	forged.Hash = old.Hash
	lock.Skills["a"] = forged
	for range 2 {
		if got := audit(); got != resolve.Mismatch {
			t.Errorf("got the fault %v for a false hash, want Mismatch", got)
		}
	}
}
