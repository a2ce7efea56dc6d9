package source

import (
	"errors"
	"testing"

	"github.com/skillpm/skillpm/pkg/skill"
)

func TestListingMemoListsOnceAndLooksOnlyAtOneName(t *testing.T) {
	var memo ListingMemo
	if _, err := memo.Get(func() (Listing, error) { return Listing{}, errors.New("cut off") }); err == nil {
		t.Fatal("the error was lost")
	}
	lists := 0
	list := func() (Listing, error) {
		lists++
		return Listing{Skills: []Skill{
			{Path: "a", Folder: "a", Doc: &skill.Document{Name: "a"}},
			{Path: "Folder", Folder: "Folder", Doc: &skill.Document{Name: "b"}},
		}}, nil
	}
	for name, want := range map[string]string{"a": "a", "B": "Folder", "folder": "Folder"} {
		l, _ := memo.Get(list)
		if s, err := l.Pick(name); err != nil || s.Path != want || len(l.mayBeNamed(name)) != 1 {
			t.Errorf("%s: got %q and %v among %d skills, want %q among 1", name, s.Path, err, len(l.mayBeNamed(name)), want)
		}
	}
	if lists != 1 {
		t.Errorf("it listed %d times", lists)
	}
}
