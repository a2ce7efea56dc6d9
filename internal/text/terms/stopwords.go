package terms

import (
	"strings"
	"sync"

	"github.com/kljensen/snowball/english"
)

// stopWords extends Snowball's list with modal verbs, parts of contractions,
// and polite words such as "please".
var stopWords = sync.OnceValue(func() map[string]bool {
	return wordSet(`
		could would shall may might must cannot ll ve re d m
		didn doesn isn aren wasn weren haven hasn won wouldn couldn shouldn
		please kindly thanks thank hi hello hey ok okay yes let lets us
		want wants wanted need needs needed like help helps helping able possible
		use uses used using also really quite even ever still yet already
		something anything everything someone anyone thing things
		via per etc within without across along among around upon whether whenever`)
})

// commonWords appear in tasks of every kind. They break ties between matching
// skills, but are not enough for a match.
var commonWords = sync.OnceValue(func() map[string]bool {
	return wordSet(`
		get give take make put keep come know think see look find show tell say ask try
		provide offer include allow enable assist suggest recommend
		continue proceed ahead step sure
		start begin work add set run turn change create generate check
		good better best great new old next last first one two three many much every several
		big small long short high low right well easy quick simple different various
		specific particular certain current available relevant related based detailed comprehensive
		way kind type part lot time day today year people person user
		information detail example question answer task skill tool
		一个 一下 一些 一份 一种 这个 那个 这些 那些 这样 这里 什么 怎么 怎样 如何 为什 哪些 哪个 哪里 多少
		可以 能够 需要 想要 应该 是否 没有 不是 就是 还是 或者 以及 并且 但是 因为 所以 如果 然后 已经
		帮助 使用 用于 用户 进行 提供 通过 关于 任何 所有 之前 之后 时候 现在 今天 自己 问题 技能 工具 继续`)
})

// wordSet holds each of the words, and its stem.
func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word], set[english.Stem(word, true)] = true, true
	}
	return set
}

// isParticle reports whether r is a Chinese particle or pronoun that is
// seldom part of a longer word.
func isParticle(r rune) bool {
	return strings.ContainsRune("的了吗呢吧啊我你您他她它们把", r)
}

// IsCommon reports whether a stem appears in texts of every kind.
func IsCommon(stem string) bool { return commonWords()[stem] }
