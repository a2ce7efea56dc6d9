package patch

import (
	"os"
	"strings"
	"testing"
)

// column returns each word on a line of its own.
func column(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }

func TestMerge(t *testing.T) {
	for name, c := range map[string]struct {
		base, ours, theirs, want tree
		conflicts                string
	}{
		"different files": {
			base:   tree{"a": "1", "b": "1", "c": "1", "d": "1"},
			ours:   tree{"a": "2", "b": "1", "d": "1", "mine": "m"},
			theirs: tree{"a": "1", "b": "2", "c": "1", "new": "n"},
			want:   tree{"a": "2", "b": "2", "mine": "m", "new": "n"},
		},
		"the same changes": {
			base: tree{"a": "\x001", "b": "1"}, ours: tree{"a": "\x002", "c": "1"}, theirs: tree{"a": "\x002", "c": "1"},
			want: tree{"a": "\x002", "c": "1"},
		},
		"different lines": {
			base: tree{"a": column("1 2 3")}, ours: tree{"a*": column("one 2 3")}, theirs: tree{"a": column("1 2 three")},
			want: tree{"a*": column("one 2 three")},
		},
		"mode and bytes": {
			base: tree{"a": "\x001", "b*": "1"}, ours: tree{"a*": "\x001", "b*": "2"}, theirs: tree{"a": "\x002", "b": "1"},
			want: tree{"a*": "\x002", "b": "2"},
		},
		"one hunk of two conflicts": {
			base: tree{"a": column("1 2 3")}, ours: tree{"a": column("one 2 mine")}, theirs: tree{"a": column("1 2 new")},
			want:      tree{"a": column("one 2 new")},
			conflicts: "a: <<<<<<< yours\nmine\n||||||| original\n3\n=======\nnew\n>>>>>>> upstream\n",
		},
		"CRLF": {
			base: tree{"a": "1\r\n"}, ours: tree{"a": "2\r\n"}, theirs: tree{"a": "3\r\n"}, want: tree{"a": "3\r\n"},
			conflicts: "a: <<<<<<< yours\r\n2\r\n||||||| original\r\n1\r\n=======\r\n3\r\n>>>>>>> upstream\r\n",
		},
		"both add": {
			ours: tree{"a": "mine\n", "b*": "1"}, theirs: tree{"a": "new\n", "b": "1"}, want: tree{"a": "new\n", "b": "1"},
			conflicts: "a: <<<<<<< yours\nmine\n||||||| original\n=======\nnew\n>>>>>>> upstream\n" +
				"b: your patch and upstream both add this file, and only one makes it executable\n",
		},
		"deleted and changed": {
			base: tree{"a": "1", "b": "1"}, ours: tree{"b": "2"}, theirs: tree{"a": "2"}, want: tree{"a": "2"},
			conflicts: "a: your patch deletes this file, and upstream changed it\n" +
				"b: your patch changes this file, and upstream deleted it\n",
		},
		"binary": {
			base: tree{"a": "\x001"}, ours: tree{"a": "\x002"}, theirs: tree{"a": "\x003"}, want: tree{"a": "\x003"},
			conflicts: "a: your patch and upstream both change this binary file\n",
		},
		"colliding paths": {
			ours: tree{"Notes": "1", "kept": "1"}, theirs: tree{"notes/a": "2"}, want: tree{"kept": "1", "notes/a": "2"},
			conflicts: `Notes: your patch adds this file, but the paths "Notes" and "notes" collide where letter case is ignored` + "\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			scratch := t.TempDir()
			got, err := Merge(t.Context(), c.base.files(), c.ours.files(), c.theirs.files(), scratch)
			check(t, err)
			wantTree(t, got.Files, c.want)
			conflicts := ""
			for _, conflict := range got.Conflicts {
				conflicts += conflict.Path + ": " + conflict.Hunks
			}
			if conflicts != c.conflicts {
				t.Errorf("got the conflicts\n%s\nwant\n%s", conflicts, c.conflicts)
			}
			if left, _ := os.ReadDir(scratch); len(left) > 0 {
				t.Errorf("%s was left behind", left[0].Name())
			}
		})
	}
}
