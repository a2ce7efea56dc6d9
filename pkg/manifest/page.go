package manifest

import (
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
)

// parsePage recognizes …/tree/REF/PATH and …/blob/REF/PATH/SKILL.md.
func parsePage(head, rest string) (Source, bool, error) {
	rest = rest[:strings.IndexAny(rest+"#", "?#")]
	repo, page, ok := splitView(head, strings.Split(strings.Trim(rest, "/"), "/"))
	if !ok || strings.HasSuffix(rest, ".git") || strings.Contains(rest, "//") || strings.Contains(repo, "@") {
		return Source{}, false, nil
	}
	page, err := url.PathUnescape(page)
	if err != nil {
		return Source{}, true, errors.New("it has a stray % in its path")
	}
	// SKILL.md stays on, or a root skill's page would mean the whole repository.
	if folder, err := CleanPath(page); err != nil || folder == "." {
		return Source{}, true, errors.New("it is not the page of a folder at some ref")
	}
	return Source{Location: Location(head + "/" + repo), Page: path.Clean(page)}, true, nil
}

// splitView divides a URL's path at its tree or blob, which follows owner/repo.
// Off GitHub it may also follow subgroups, and GitLab's /-/.
func splitView(head string, parts []string) (repo, page string, ok bool) {
	isView := func(i int) bool { return i+1 < len(parts) && (parts[i] == "tree" || parts[i] == "blob") }
	split := func(repoEnd, view int) (string, string, bool) {
		return strings.Join(parts[:repoEnd], "/"), strings.Join(parts[view+1:], "/"), true
	}
	if dash := slices.Index(parts, "-"); head != github && dash > 0 && isView(dash+1) {
		return split(dash, dash+1)
	}
	for view := 2; view < len(parts) && (view == 2 || head == gitlab); view++ {
		if isView(view) {
			return split(view, view)
		}
	}
	return "", "", false
}

// pageURL is the inverse of parsePage.
func pageURL(repo Location, page string) string {
	view := "/-/tree/"
	if strings.HasPrefix(string(repo), github+"/") {
		view = "/tree/"
	}
	escaped := (&url.URL{Path: page}).EscapedPath()
	if strings.HasSuffix(escaped, ".git") {
		escaped += "/"
	}
	return string(repo) + view + escaped
}

// dropQuery removes what a browser adds to a repository's front page.
func dropQuery(head, rest string) (string, error) {
	before, _, hasQuery := strings.Cut(rest, "?")
	if hasQuery && head != github && head != gitlab {
		return "", errors.New("a git URL takes no query; if it holds a token, use a git credential helper")
	}
	return before, nil
}
