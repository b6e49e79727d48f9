/* SPDX-License-Identifier: GPL-2.0 */
/* The fixed parts of a page, as two strings; its data goes between them. */

	.section .rodata
	.globl page_head, page_script
page_head:
	.incbin "views/page/web/head.html"
	.ascii "<style>\n"
	.incbin "views/page/web/colours.css"
	.incbin "views/page/web/page.css"
	.incbin "views/page/web/narrow.css"
	.asciz "</style>\n<script id=data type=application/json>"

/* The scripts share one scope, and the last one starts the page. */
page_script:
	.ascii "</script>\n<body>\n<script>\n"
	.incbin "views/page/web/format.js"
	.incbin "views/page/web/terms.js"
	.incbin "views/page/web/widgets.js"
	.incbin "views/page/web/tips.js"
	.incbin "views/page/web/chart.js"
	.incbin "views/page/web/flows.js"
	.incbin "views/page/web/strips.js"
	.incbin "views/page/web/graph.js"
	.incbin "views/page/web/spread.js"
	.incbin "views/page/web/grids.js"
	.incbin "views/page/web/flames.js"
	.incbin "views/page/web/topdown.js"
	.incbin "views/page/web/report.js"
	.incbin "views/page/web/compare.js"
	.incbin "views/page/web/main.js"
	.asciz "</script>\n<noscript>This page needs JavaScript.</noscript>\n"

	.section .note.GNU-stack, "", %progbits
